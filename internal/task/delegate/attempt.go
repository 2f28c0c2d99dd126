package delegate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/task"
	"remit/internal/task/agent"
	"remit/internal/text/mask"
	"remit/internal/text/words"
)

const (
	maxDetail = 4000 // bytes of a summary, a reason or a line of the log
	// answerTimeout is how long an agent that has asked a question is kept running. After that the agent is stopped,
	// and a new session continues the task once the answer comes.
	answerTimeout = 30 * time.Minute
)

var errOverran = errors.New("it ran out of time")

// attempt runs an agent once, judges its work, and returns the updated task.
func (r *run) attempt(ctx context.Context, a agent.Agent, m move) (task.Task, error) {
	if r.sessionAgent != a.Name {
		r.closeSession()
	}
	var news string
	t, err := update(r.claim, func(t *task.Task) {
		news = takeNews(t)
		if t.Status == task.Running {
			t.Question = nil
		}
		if len(t.Attempts) == 0 {
			t.Why = m.why
		}
		t.Chosen = a.Name
		confined := r.session != nil && t.Attempts[len(t.Attempts)-1].Confined
		t.Attempts = append(t.Attempts, task.Attempt{Agent: a.Name, Why: m.why, Started: time.Now(), Confined: confined})
	})
	if err != nil {
		return t, err
	}
	r.say(fmt.Sprintf("Attempt %d, by %s: %s.", len(t.Attempts), a.Name, m.why))
	prompt := retryNote(t) + news
	if r.session == nil {
		if prompt, err = r.openingPrompt(ctx, t); err != nil {
			return t, err
		}
	}
	r.unsaved = true
	words, err := r.converse(ctx, a, prompt, limit(t, m))
	end := attemptResult{summary: r.plain(words), usage: r.usageSinceLastCall()}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else {
		err = r.conclude(ctx, &end, err, limit(t, m))
	}
	if end.outcome != task.Refused {
		r.closeSession()
	}
	t, stored := r.claim.Update(func(t *task.Task) error { end.store(t); return nil })
	return t, errors.Join(err, stored)
}

// attemptResult is how an attempt ended.
type attemptResult struct {
	outcome         task.Outcome
	detail, summary string
	exitCode        int
	usage           agent.Usage
}

func (e attemptResult) store(t *task.Task) {
	last := &t.Attempts[len(t.Attempts)-1]
	last.Ended, last.Outcome, last.Detail, last.Usage = time.Now(), e.outcome, e.detail, e.usage
	if t.Result == nil {
		t.Result = resultOf(nil)
	}
	t.Result.Summary, t.Result.ExitCode = e.summary, e.exitCode
}

// conclude fills in the outcome of a conversation that ended with err, and judges the work if there may be any.
func (r *run) conclude(ctx context.Context, end *attemptResult, err error, limit time.Duration) error {
	t, _ := r.claim.Task()
	failure, failed := errors.AsType[*agent.Failure](err)
	switch {
	case errors.Is(err, errOverran):
		end.outcome, end.detail = task.Overran, fmt.Sprintf("it had not finished after %s", limit)
	case failed:
		end.outcome, end.detail, end.exitCode = task.Outcome(failure.Cause), r.plain(failure.Detail), failure.ExitCode
	case err != nil:
		return err
	case t.Status == task.WaitingInput:
		end.outcome, end.detail = task.Interrupted, "it waits for an answer"
		return nil
	}
	if err == nil || failed && failure.Ended {
		r.say("Judging the work.")
		r.judging.Lock()
		defer r.judging.Unlock()
		v, err := r.judge(ctx)
		if err != nil {
			return err
		}
		r.unsaved = false
		// If the agent itself reported failure, staying in scope is not enough: tests must have passed too.
		switch {
		case v.Passed && (!failed || v.tested):
			end.outcome, end.detail, r.passed = task.Passed, "", true
		case !failed:
			end.outcome, end.detail = task.Refused, v.Reasons()
		}
	}
	r.claim.Log("remit", strings.TrimSuffix(fmt.Sprintf("Outcome: %s: %s", end.outcome, end.detail), ": "))
	return r.claim.RecordHealth(t.Chosen, end.outcome != task.Passed && end.outcome != task.Refused)
}

// converse sends the agent a prompt, and then further turns for as long as there is an answer or advice that it has
// not received.
func (r *run) converse(ctx context.Context, a agent.Agent, prompt string, limit time.Duration) (words string, err error) {
	for prompt != "" {
		if words, err = r.turn(ctx, a, prompt, limit); err != nil {
			return words, err
		}
		waitCtx, cancel := context.WithTimeout(ctx, answerTimeout)
		r.awaitAnswer(waitCtx)
		cancel()
		t, err := update(r.claim, func(t *task.Task) { prompt = takeNews(t) })
		if err == nil && r.session.Forgot() {
			prompt, err = r.openingPrompt(ctx, t)
			prompt += "\n\nYou were interrupted. Whatever you did is in your folder: go on from there."
		}
		if err != nil {
			return words, err
		}
	}
	return words, nil
}

// turn sends the agent a prompt, starting it if necessary, and enforces the time limit.
func (r *run) turn(runCtx context.Context, a agent.Agent, prompt string, limit time.Duration) (string, error) {
	ctx, end := context.WithCancelCause(runCtx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer end(nil)
	watching.Go(func() { r.enforceTimeout(ctx, end, limit) })
	if r.session == nil {
		self, err := os.Executable()
		if err != nil {
			return "", err
		}
		// The session outlives this turn, but starting it counts against this turn's time limit.
		session, abort := context.WithCancel(runCtx)
		started := context.AfterFunc(ctx, abort)
		r.session, err = a.Start(session, agent.Setup{
			Dir: r.tree.Dir, Env: r.environment(), Host: host{r}, Start: r.start,
			Server: agent.Server{Name: "remit", Command: self, Args: []string{"serve"}, Env: r.taskVariables()},
		})
		r.sessionAgent, r.abort, r.recordedUsage = a.Name, abort, agent.Usage{}
		if !started() {
			return "", context.Cause(ctx)
		}
		if err != nil {
			return "", err
		}
	}
	session := r.session
	watching.Go(func() { r.interruptForAdvice(ctx, session) })
	return session.Turn(ctx, prompt)
}

func (r *run) start(ctx context.Context, c sandbox.Command) (*sandbox.Process, error) {
	p, confined, err := r.confine(ctx, c)
	_, _ = r.claim.Update(func(t *task.Task) error { // the next write reports a lost claim
		t.Attempts[len(t.Attempts)-1].Confined = confined
		return nil
	})
	return p, err
}

// enforceTimeout ends a turn that has used up its time, and reports an agent that has gone silent. Time spent waiting
// for a person counts towards neither.
func (r *run) enforceTimeout(ctx context.Context, end context.CancelCauseFunc, limit time.Duration) {
	var used, silence time.Duration
	eventCount, quiet := r.eventCount.Load(), r.config.Tasks.Silence
	for last := time.Now(); pause(ctx, task.PollInterval) == nil; last = time.Now() {
		if t, _ := r.claim.Task(); t.Status == task.WaitingInput {
			continue
		}
		passed := time.Since(last)
		used += passed
		if used >= limit {
			end(errOverran)
		}
		switch was := silence; {
		case eventCount != r.eventCount.Load():
			eventCount, silence = r.eventCount.Load(), 0
			if was >= quiet {
				r.say("The agent shows signs of life again.")
			}
		case was < quiet && was+passed >= quiet:
			text := fmt.Sprintf("The agent has been silent for %s.", quiet)
			r.claim.Log("remit", text)
			_, _ = update(r.claim, func(t *task.Task) { t.Report(text); t.Progress.Silent = true }) // the next write reports a lost claim
			fallthrough
		default:
			silence += passed
		}
	}
}

// interruptForAdvice ends a turn early when there is advice, so that the next turn can deliver it.
func (r *run) interruptForAdvice(ctx context.Context, session *agent.Session) {
	for pause(ctx, task.PollInterval) == nil {
		if t, _ := r.claim.Task(); len(t.Advice) > 0 && t.Status == task.Running {
			session.Interrupt(ctx)
			_ = pause(ctx, time.Second) // the loop condition checks ctx
		}
	}
}

// awaitAnswer returns once the task is no longer waiting for input, or ctx ends.
func (r *run) awaitAnswer(ctx context.Context) {
	for {
		t, seen := r.claim.Task()
		if t.Status != task.WaitingInput {
			return
		}
		select {
		case <-seen:
		case <-ctx.Done():
			return
		}
	}
}

// takeNews returns the answer and the advice that the agent has not received yet, and moves them to t.Told.
func takeNews(t *task.Task) string {
	told := len(t.Told)
	takeAnswer(t)
	takeAdvice(t)
	return strings.Join(t.Told[told:], "\n")
}

func takeAnswer(t *task.Task) (answer string) {
	if q := t.Question; q != nil && q.Reason == task.AgentAsks && q.Answer != "" {
		answer, t.Question = q.Answer, nil
		t.Told = append(t.Told, fmt.Sprintf("You asked: %s\nThe answer: %s", q.Text, q.Answer))
	}
	return answer
}

func takeAdvice(t *task.Task) {
	for _, advice := range t.Advice {
		t.Told = append(t.Told, "Advice from the person you work for: "+advice)
	}
	t.Advice = nil
}

// usageSinceLastCall returns what the session has cost since the previous call.
func (r *run) usageSinceLastCall() agent.Usage {
	if r.session == nil {
		return agent.Usage{}
	}
	now, was := r.session.Usage(), r.recordedUsage
	r.recordedUsage = now
	return agent.Usage{InputTokens: now.InputTokens - was.InputTokens, OutputTokens: now.OutputTokens - was.OutputTokens, USD: now.USD - was.USD}
}

func (r *run) closeSession() {
	if r.abort != nil {
		r.abort()
	}
	if r.session != nil {
		r.session.Close()
	}
	r.session, r.sessionAgent, r.abort = nil, "", nil
}

// plain prepares an agent's text for storage: it limits the length, masks secrets, and makes worktree paths relative.
func (r *run) plain(text string) string {
	return words.Clip(mask.Secrets(strings.ReplaceAll(text, r.tree.Dir+string(os.PathSeparator), "")), maxDetail)
}
