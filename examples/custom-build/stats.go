package main

import (
	"context"
	"strings"

	"github.com/tool-gateway/gateway/tool"
)

type source struct {
	Path    string `json:"path" jsonschema_description:"A file in the workspace."`
	Comment string `json:"comment" jsonschema:"minLength=1,default=//" jsonschema_description:"What a comment line begins with."`
}

type stats struct {
	Code     int `json:"code"`
	Comments int `json:"comments"`
	Blank    int `json:"blank"`
}

func countLines(ctx context.Context, in source) (stats, error) {
	workspace, err := tool.WorkspaceFrom(ctx)
	if err != nil {
		return stats{}, err
	}
	data, err := workspace.Read(ctx, in.Path)
	if err != nil {
		return stats{}, err
	}
	var counted stats
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		switch line = strings.TrimSpace(line); {
		case line == "":
			counted.Blank++
		case strings.HasPrefix(line, in.Comment):
			counted.Comments++
		default:
			counted.Code++
		}
	}
	return counted, nil
}
