package spec

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// Duration is a positive length of time, written like "30s" or "2m".
type Duration time.Duration

// MarshalText writes the shortest form: "2m", not "2m0s".
func (d Duration) MarshalText() ([]byte, error) {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return []byte(text), nil
}

// UnmarshalText reads a Go duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a positive duration such as 30s or 2m", text)
	}
	*d = Duration(parsed)
	return nil
}

// Rate is a number of calls per second, minute or hour, written like "10/s".
type Rate struct {
	Calls int
	Per   time.Duration
}

// MarshalText writes the form that UnmarshalText reads.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r Rate) String() string {
	unit, _ := Duration(r.Per).MarshalText()
	return fmt.Sprintf("%d/%s", r.Calls, strings.TrimPrefix(string(unit), "1"))
}

// UnmarshalText reads "10/s", "600/m" or "1000/h".
func (r *Rate) UnmarshalText(text []byte) error {
	count, unit, _ := strings.Cut(string(text), "/")
	calls, err := strconv.Atoi(count)
	per := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}[unit]
	if err != nil || calls <= 0 || per == 0 {
		return fmt.Errorf("%q is not a rate such as 10/s, 600/m or 1000/h", text)
	}
	*r = Rate{Calls: calls, Per: per}
	return nil
}

// Limiter enforces the rate, and allows a whole period's calls at once. It is nil for the zero Rate.
func (r Rate) Limiter() *rate.Limiter {
	if r.Calls == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(float64(r.Calls)/r.Per.Seconds()), r.Calls)
}
