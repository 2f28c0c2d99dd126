package task

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"

	"remit/internal/fault"
)

const (
	// migrationLock is the advisory lock under which the tables are made: "remit" in ASCII.
	migrationLock  = 0x72656d6974
	maxConnections = 4
)

// Relayed is an approval request that a worker sends to the checkout's owner, which is the only process that can ask a
// person.
type Relayed struct {
	Title   string   `json:"title"`
	Detail  string   `json:"detail,omitempty"`
	Reasons []string `json:"reasons,omitempty"`
	Key     string   `json:"key"`
	Class   string   `json:"class,omitempty"`

	Decided bool         `json:"decided,omitempty"`
	Refusal *fault.Error `json:"refusal,omitempty"`
}

// Connect opens a project's queue in PostgreSQL, for the checkout named owner.
// The project's clones share its tasks and their run steps; a task's other steps
// go to the checkout that created it. No error quotes the address, which may
// hold a password.
func Connect(ctx context.Context, address, project, owner string) (*Queue, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil || !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, fault.New(fault.Validation, "the database's address is not a valid PostgreSQL URL").
			Then("Give postgres://USER:PASSWORD@HOST:PORT/NAME, with any of @ : / ? # %% in the password percent-encoded.")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	// Only one transaction writes at a time, so a machine that freezes inside one would block all the others.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "20s"
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	q, err := newUnderLock(ctx, db, project)
	if err == nil {
		q.owner = owner
		return q, nil
	}
	_ = db.Close() // err is the more useful error
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return nil, err
	}
	return nil, fault.New(fault.Harness, "the task database cannot be used: %s", strings.Join(strings.Fields(err.Error()), " ")).
		Then("Check that PostgreSQL runs at the address in --database or REMIT_DATABASE, and that its user may create tables.")
}

func newUnderLock(ctx context.Context, db *sql.DB, project string) (*Queue, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, int64(migrationLock)); err != nil {
		return nil, err
	}
	q, err := New(ctx, db, riverdatabasesql.New(db), project)
	if err != nil {
		return nil, err // closing the database frees the lock
	}
	_, err = conn.ExecContext(ctx, `SELECT pg_advisory_unlock($1)`, int64(migrationLock))
	return q, err
}

// Owned returns the tasks that this checkout created and has not closed.
func (q *Queue) Owned(ctx context.Context) ([]Task, error) {
	tasks, err := q.where(ctx, q.db, `step <> ''`)
	return slices.DeleteFunc(tasks, func(t Task) bool { return t.Owner != q.owner }), err
}

// Relay tells a worker the state of the approval with this key: pending under approvalID or, if that is empty,
// decided. It does nothing once the worker has stopped asking.
func (q *Queue) Relay(ctx context.Context, id, key, approvalID string, refusal *fault.Error) error {
	_, err := q.update(ctx, id, func(t *Task) error {
		if q := t.Question; q != nil && q.Relayed != nil && q.Relayed.Key == key && !q.Relayed.Decided {
			q.ApprovalID, q.Relayed.Decided, q.Relayed.Refusal = approvalID, approvalID == "", refusal
		}
		return nil
	})
	return err
}

// withdrawRunStep removes the run step of a finished task if no worker has started it, because no worker may ever
// come.
func (tx transaction) withdrawRunStep(ctx context.Context, t *Task) error {
	if t.Owner == "" || t.Step != Run || t.Job == 0 || !t.Status.Finished() {
		return nil
	}
	job, err := tx.q.jobs.JobGetTx(ctx, tx.Tx, t.Job)
	if err == nil && job.State == rivertype.JobStateAvailable || errors.Is(err, rivertype.ErrNotFound) {
		t.Job, err = 0, nil
	}
	return err
}
