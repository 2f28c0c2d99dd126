package agent

import (
	"context"
	"io"
)

// command is a program that reads a prompt, works, and exits. It keeps no state, so each turn runs it again with the
// whole conversation.
type command struct {
	*Session
	alive        context.Context
	conversation string
}

func openCommand(ctx context.Context, s *Session) (protocol, error) {
	return &command{Session: s, alive: ctx}, nil
}

func (c *command) turn(ctx context.Context, prompt string) (string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.alive, stop)()
	p, err := c.launch(ctx)
	if err != nil {
		return "", err
	}
	if c.conversation != "" {
		c.conversation += "\n"
	}
	c.conversation += prompt + "\n"
	go func(text string) {
		_, _ = io.WriteString(p.stdin, text) // a program need not read its prompt
		p.stdin.Close()
	}(c.conversation)

	var said tail
	eachLine(p.stdout, func(line string) {
		said.add(line)
		c.emit(Said, line)
	})
	<-p.done
	if p.code == 0 {
		return said.text(), nil
	}
	errorOutput := p.stderr.text()
	if errorOutput == "" {
		errorOutput = said.text()
	}
	f := failure(0, "%s failed with exit code %d\n%s", p.name, p.code, errorOutput)
	// A shell uses exit codes from 126 up for a signal or a program that could not run.
	f.ExitCode = p.code
	f.Ended = f.Cause == Crash && p.code > 0 && p.code < 126
	return said.text(), f
}

func (*command) interrupt(context.Context) {}
