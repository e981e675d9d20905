package mcpserver

import (
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/registry"
)

// listResult is mcp.ListToolsResult with listingMark in place of its tools.
type listResult struct {
	mcp.ResultBase
	*mcp.Cacheable
	ResultType string `json:"resultType,omitempty"`
	Tools      string `json:"tools"`
}

func listingOf(snapshot *registry.Snapshot, view registry.View) (registry.Listing, error) {
	return snapshot.Listing(view, "tools/list", func(entries []*registry.Entry) ([]byte, error) {
		return dialect.List(dialect.MCP, registry.Specs(entries), false).Tools, nil
	})
}

func (s *Server) listTools(x *exchange, request *mcp.ListToolsRequest) (mcp.Result, error) {
	if request.Params != nil && request.Params.Cursor != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown cursor: all tools are listed on one page"}
	}
	snapshot, err := s.Registry.Current(x.http.Context())
	if err != nil {
		return nil, s.fail(x, err)
	}
	listing, err := listingOf(snapshot, x.request.View)
	if err != nil {
		return nil, s.fail(x, err)
	}
	x.response.setListing(listing.Body)
	result := &listResult{ResultType: resultType(x.revision), Tools: "listing"}
	if x.revision >= stateless {
		// Tools can change at any moment, so the list is never fresh for a stated time.
		result.Cacheable = &mcp.Cacheable{CacheScope: "private"}
	}
	return result, nil
}

func resultType(revision string) string {
	if revision >= stateless {
		return "complete"
	}
	return ""
}
