package rest

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	statsBuckets = 60
	// statsRows keeps a chart's query to a fraction of a second.
	statsRows = 200_000
)

func (s *Server) ready(x *exchange) error {
	if s.draining.Load() {
		return call.ErrStopping
	}
	if _, err := s.Registry.Current(x.ctx()); err != nil {
		return err
	}
	if !s.Pipeline.Ledger.Accepting() {
		return store.ErrDatabase
	}
	return x.send(http.StatusOK, "text/plain", []byte("ready\n"))
}

func (s *Server) stats(x *exchange) error {
	type bucket struct {
		Start  time.Time `json:"start"`
		Calls  int       `json:"calls"`
		Errors int       `json:"errors"`
		P50Ms  float64   `json:"p50Ms"`
		P95Ms  float64   `json:"p95Ms"`
	}
	q := x.query("window")
	window := parsed(q, "window", "must be a duration from 1m to 8760h", time.Hour, func(text string) (time.Duration, bool) {
		window, err := time.ParseDuration(text)
		return window, err == nil && window >= time.Minute && window <= 8760*time.Hour
	})
	if q.err != nil {
		return q.err
	}
	width := (window / statsBuckets).Truncate(time.Second)
	since := time.Now().UTC().Truncate(width).Add(-width * (statsBuckets - 1))
	db := s.Pipeline.Ledger.Store
	traffic, err := db.Traffic(x.ctx(), since, width, statsRows)
	if err != nil {
		return err
	}
	backlog, err := db.Backlog(x.ctx())
	if err != nil {
		return err
	}
	buckets, counted := make([]bucket, statsBuckets), 0
	for i := range buckets {
		buckets[i].Start = since.Add(time.Duration(i) * width)
	}
	for _, b := range traffic {
		if i := int(b.Start.Sub(since) / width); i >= 0 && i < statsBuckets {
			b.Start = b.Start.UTC()
			buckets[i] = bucket(b)
		}
		counted += b.Calls
	}
	return x.sendJSON(http.StatusOK, struct {
		Buckets          []bucket `json:"buckets"`
		BucketSeconds    int      `json:"bucketSeconds"`
		PendingApprovals int      `json:"pendingApprovals"`
		Truncated        bool     `json:"truncated,omitzero"`
	}{buckets, int(width.Seconds()), backlog.PendingApproval, counted == statsRows})
}

func (s *Server) listChanges(x *exchange) error {
	type change struct {
		ID      int64      `json:"id"`
		At      time.Time  `json:"at"`
		Actor   string     `json:"actor"`
		Kind    store.Kind `json:"kind"`
		Name    string     `json:"name"`
		Version int        `json:"version"`
		Action  string     `json:"action"`
	}
	q := x.query("kind", "name", "limit", "cursor")
	limit := q.limit(defaultPageSize)
	filter := store.ChangeFilter{Kind: store.Kind(q.Get("kind")), Name: q.label("name"), Limit: limit + 1}
	filter.Before = parsed(q, "cursor", "must be the `next` of an earlier page", 0, func(text string) (int64, bool) {
		id, err := strconv.ParseInt(text, 10, 64)
		return id, err == nil && id > 0
	})
	if !slices.Contains([]store.Kind{"", store.KindTool, store.KindSource, store.KindToolset, store.KindHook, store.KindKey, store.KindSecret}, filter.Kind) {
		q.fail("kind", "must be tool, source, toolset, hook, key or secret")
	}
	if q.err != nil {
		return q.err
	}
	changes, err := s.Registry.Changes(x.ctx(), filter)
	if err != nil {
		return err
	}
	var page struct {
		Changes []change `json:"changes"`
		Next    string   `json:"next,omitzero"`
	}
	if len(changes) > limit {
		changes = changes[:limit]
		page.Next = strconv.FormatInt(changes[limit-1].ID, 10)
	}
	for _, c := range changes {
		action := "put"
		if c.Deleted {
			action = "delete"
		}
		page.Changes = append(page.Changes, change{c.ID, c.At.UTC(), c.Actor, c.Kind, c.Name, c.Version, action})
	}
	return x.sendJSON(http.StatusOK, page)
}
