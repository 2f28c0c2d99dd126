package term

import (
	"log/slog"
	"os"
	"time"

	"github.com/lmittmann/tint"

	"remit/internal/text/mask"
)

// Logger returns a logger that writes to the printer, at the level in REMIT_LOG, without secrets.
func (p *Printer) Logger() *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(os.Getenv("REMIT_LOG"))) // anything else leaves it at info
	return slog.New(tint.NewTextHandler(p, &tint.Options{
		Level: level, NoColor: !p.colour, TimeFormat: time.TimeOnly,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if _, isError := attr.Value.Any().(error); isError || attr.Value.Kind() == slog.KindString {
				attr.Value = slog.StringValue(mask.Secrets(attr.Value.String()))
			}
			return attr
		},
	}))
}
