package task

import (
	"context"
	"database/sql"
	"time"
)

// maxEntries is how many of a log's newest entries are kept.
const maxEntries = 2000

// Entry is a line of a task's log.
type Entry struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	Text string    `json:"text"`
}

// Text names a long text that is kept beside a task.
type Text string

// The texts.
const (
	Prompt Text = "prompt" // the prompt that began the latest session
	Diff   Text = "diff"
)

// Log returns a task's log, oldest first.
func (q *Queue) Log(ctx context.Context, id string) ([]Entry, error) {
	return collect(ctx, q.db, func(rows *sql.Rows, e *Entry) error {
		var at int64
		err := rows.Scan(&at, &e.Kind, &e.Text)
		e.At = time.UnixMilli(at)
		return err
	}, `SELECT at, kind, body FROM remit_task_log WHERE task = $1 ORDER BY serial`, id)
}

// Text returns one of a task's texts, or "" if it has none yet.
func (q *Queue) Text(ctx context.Context, id string, name Text) (string, error) {
	var text string
	err := q.db.QueryRowContext(ctx, `SELECT coalesce(max(body), '') FROM remit_task_text WHERE task = $1 AND name = $2`, id, string(name)).Scan(&text)
	return text, err
}

func (tx transaction) log(ctx context.Context, id string, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var serial int64
	if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(serial), 0) FROM remit_task_log WHERE task = $1`, id).Scan(&serial); err != nil {
		return err
	}
	for _, e := range entries {
		serial++
		if _, err := tx.ExecContext(ctx, `INSERT INTO remit_task_log VALUES ($1, $2, $3, $4, $5)`,
			id, serial, e.At.UnixMilli(), e.Kind, storable(e.Text)); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM remit_task_log WHERE task = $1 AND serial <= $2`, id, serial-maxEntries)
	return err
}

// Health is an agent's recent failures on one worker.
type Health struct {
	Errors int       // consecutive failures
	At     time.Time // when the last one happened
}

// Health returns the health of each agent on a worker, by name.
func (q *Queue) Health(ctx context.Context, worker string) (map[string]Health, error) {
	all := map[string]Health{}
	_, err := collect(ctx, q.db, func(rows *sql.Rows, name *string) error {
		var errors, at int64
		err := rows.Scan(name, &errors, &at)
		all[*name] = Health{int(errors), time.UnixMilli(at)}
		return err
	}, `SELECT name, errors, at FROM remit_agent WHERE worker = $1`, worker)
	return all, err
}

func (tx transaction) recordHealth(ctx context.Context, worker, agent string, failed bool) error {
	if !failed {
		_, err := tx.ExecContext(ctx, `DELETE FROM remit_agent WHERE worker = $1 AND name = $2`, worker, agent)
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO remit_agent VALUES ($1, $2, 1, $3)
		ON CONFLICT (worker, name) DO UPDATE SET errors = remit_agent.errors + 1, at = $3`, worker, agent, time.Now().UnixMilli())
	return err
}
