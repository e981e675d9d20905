package registry

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/search"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

const rememberedListings = 64

// Catalog is the part of a snapshot that listings depend on.
type Catalog struct {
	Tools    map[string]*Entry
	Toolsets Table[spec.Toolset]
	Sources  Table[Source]

	sorted   func() []*Entry
	bound    func() []*Entry
	index    func() *search.Index
	listings *lru.Cache[listingKey, func() (Listing, error)]
}

func newCatalog(tools map[string]*Entry, toolsets Table[spec.Toolset], sources Table[Source]) *Catalog {
	c := &Catalog{Tools: tools, Toolsets: toolsets, Sources: sources}
	c.listings, _ = lru.New[listingKey, func() (Listing, error)](rememberedListings) // fails only for a size below 1
	c.sorted = sync.OnceValue(func() []*Entry {
		return slices.SortedFunc(maps.Values(tools), func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	})
	c.bound = sync.OnceValue(func() []*Entry {
		return slices.DeleteFunc(slices.Collect(maps.Values(tools)), func(e *Entry) bool { return e.Value.Base == "" })
	})
	c.index = sync.OnceValue(func() *search.Index { return search.New(Specs(c.sorted())) })
	return c
}

// View is what one request can see: its principal's tools, narrowed to Toolset if that is set.
type View struct {
	Principal *auth.Principal
	Toolset   string
}

// HasToolset reports whether a toolset or a source has that name.
func (c *Catalog) HasToolset(name string) bool {
	return c.Toolsets[name] != nil || c.Sources[name] != nil
}

// Offers reports whether the view's toolset exists as far as its principal can tell.
func (c *Catalog) Offers(view View) bool {
	switch {
	case view.Toolset == "":
		return true
	case !c.HasToolset(view.Toolset):
		return false
	}
	p := view.Principal
	return p.Role == auth.Admin || slices.Contains(p.Toolsets, view.Toolset) || slices.Contains(p.Toolsets, auth.AllTools) ||
		slices.ContainsFunc(c.sorted(), func(e *Entry) bool { return c.shows(view, e) })
}

func (c *Catalog) inToolset(name string, entry *Entry) bool {
	if source, ok := entry.Origin.Source(); name == auth.AllTools || ok && source == name {
		return true
	}
	toolset := c.Toolsets[name]
	return toolset != nil && slices.ContainsFunc(toolset.Value.Tools, func(glob string) bool { return spec.Match(glob, entry.Name) })
}

func (c *Catalog) shows(view View, entry *Entry) bool {
	if view.Toolset != "" && !c.inToolset(view.Toolset, entry) {
		return false
	}
	return view.Principal.Role == auth.Admin ||
		slices.ContainsFunc(view.Principal.Toolsets, func(name string) bool { return c.inToolset(name, entry) })
}

// Find returns a tool, or nil if there is none by that name in the view.
func (c *Catalog) Find(view View, name string) *Entry {
	if entry := c.Tools[name]; entry != nil && c.shows(view, entry) {
		return entry
	}
	return nil
}

// List returns the view's tools in order of name.
func (c *Catalog) List(view View) []*Entry {
	return slices.DeleteFunc(slices.Clone(c.sorted()), func(e *Entry) bool { return !c.shows(view, e) })
}

// Search returns up to limit of the view's tools, best match first.
func (c *Catalog) Search(view View, query string, limit int) (found []*Entry) {
	for _, name := range c.index().Rank(query, func(name string) bool { return c.Find(view, name) != nil }) {
		if len(found) == limit {
			break
		}
		found = append(found, c.Tools[name])
	}
	return found
}

// ToolsOf names the tools that an origin manages, in order.
func (c *Catalog) ToolsOf(origin Origin) (names []string) {
	for _, entry := range c.sorted() {
		if entry.Origin == origin {
			names = append(names, entry.Name)
		}
	}
	return names
}

// Specs describes entries, leaving out those that this gateway cannot describe.
func Specs(entries []*Entry) []tool.Spec {
	specs := make([]tool.Spec, 0, len(entries))
	for _, entry := range entries {
		if s, err := entry.Spec(); err == nil {
			specs = append(specs, s)
		}
	}
	return specs
}

// Listing is an encoded list of tools.
type Listing struct {
	Body []byte
	ETag string
}

// NewListing tags a body by its content, so that all replicas agree.
func NewListing(body []byte) Listing {
	digest := sha256.Sum256(body)
	return Listing{Body: body, ETag: fmt.Sprintf(`"%x"`, digest[:16])}
}

type listingKey struct {
	role                    auth.Role
	toolsets, toolset, form string
}

// Listing encodes the view's tools once for each change, not for each request. Equal forms must encode alike.
func (c *Catalog) Listing(view View, form string, encode func([]*Entry) ([]byte, error)) (Listing, error) {
	// Toolsets from a token's claim can hold any separator.
	toolsets, err := json.Marshal(view.Principal.Toolsets)
	if err != nil {
		return Listing{}, err
	}
	key := listingKey{view.Principal.Role, string(toolsets), view.Toolset, form}
	if known, ok := c.listings.Get(key); ok {
		return known()
	}
	listing := sync.OnceValues(func() (Listing, error) {
		body, err := encode(c.List(view))
		return NewListing(body), err
	})
	if known, ok, _ := c.listings.PeekOrAdd(key, listing); ok {
		return known()
	}
	return listing()
}
