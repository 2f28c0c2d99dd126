package agent

import (
	"context"
	"strings"
	"sync"
)

// maxExplanations bounds the extra turns in which an agent is told why it was
// refused.
const maxExplanations = 3

// protocol is one way of talking to an agent.
type protocol interface {
	// turn sends a prompt and returns the agent's last message.
	turn(ctx context.Context, prompt string) (string, error)
	// interrupt asks the agent to end its turn early.
	interrupt(ctx context.Context)
}

// Session is a conversation with an agent. It has one turn at a time.
type Session struct {
	Setup
	agent    Agent
	protocol protocol
	stop     context.CancelFunc
	running  sync.WaitGroup
	forgot   bool

	mu       sync.Mutex
	usage    Usage
	refusals []string // refusals whose reason the protocol could not send to the agent
}

// Start starts the agent. It runs until ctx ends or the session is closed.
func (a Agent) Start(ctx context.Context, setup Setup) (*Session, error) {
	ctx, stop := context.WithCancel(ctx)
	s := &Session{Setup: setup, agent: a, stop: stop}
	var err error
	if s.protocol, err = a.open(ctx, s); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Turn sends the agent a prompt and returns its last message. If the agent failed, the error is a [*Failure].
func (s *Session) Turn(ctx context.Context, prompt string) (string, error) {
	for explained := 0; ; explained++ {
		reply, err := s.protocol.turn(ctx, prompt)
		if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
		s.mu.Lock()
		refusals := s.refusals
		s.refusals = nil
		s.mu.Unlock()
		if err != nil || len(refusals) == 0 || s.forgot || explained == maxExplanations {
			return strings.TrimSpace(reply), err
		}
		prompt = "remit refused these requests:\n- " + strings.Join(refusals, "\n- ") +
			"\nFinish the task without them, and end with your summary."
	}
}

// Interrupt asks the agent to end its turn early; the session continues. A configured command cannot be interrupted,
// and runs to completion.
func (s *Session) Interrupt(ctx context.Context) { s.protocol.interrupt(ctx) }

// Forgot reports whether the agent has dropped its last turn, including the prompt, as Gemini does when a turn is
// interrupted.
func (s *Session) Forgot() bool { return s.forgot }

// Usage returns what the session has cost so far.
func (s *Session) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// Close ends the agent's processes and waits for them.
func (s *Session) Close() {
	s.stop()
	s.running.Wait()
}

func (s *Session) updateUsage(change func(*Usage)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.usage)
}

// permits asks the host on behalf of protocols that cannot send a reason with a refusal. It saves the reason, which
// Turn sends once the turn has ended.
func (s *Session) permits(ctx context.Context, action Action) bool {
	err := s.Host.Permit(ctx, action)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refusals = append(s.refusals, action.Title+": "+err.Error())
	}
	return err == nil
}

func (s *Session) emit(kind EventKind, text string) {
	if text = strings.TrimSpace(text); text == "" {
		kind = Alive
	}
	s.Host.Event(Event{kind, text})
}
