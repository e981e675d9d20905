package tool

import (
	"encoding/json"
	"strings"
)

// Content is one block of a result. Exactly one field is set.
type Content struct {
	Text     string          `json:"text,omitzero"`
	JSON     json.RawMessage `json:"json,omitzero"`
	Image    *Media          `json:"image,omitzero"`
	Document *Media          `json:"document,omitzero"`
	Audio    *Media          `json:"audio,omitzero"`
	Resource *Resource       `json:"resource,omitzero"`
}

// Media is binary content.
type Media struct {
	Name string `json:"name,omitzero"`
	// Format is a short name such as "png" or "pdf", or else a whole media type.
	Format string      `json:"format"`
	Source MediaSource `json:"source"`
}

// MediaSource holds the bytes of a [Media].
type MediaSource struct {
	Bytes []byte `json:"bytes"`
}

// Resource is content with an address. With neither Text nor Blob it is a link.
type Resource struct {
	URI      string `json:"uri"`
	Name     string `json:"name,omitzero"`
	MIMEType string `json:"mimeType,omitzero"`
	Text     string `json:"text,omitzero"`
	Blob     []byte `json:"blob,omitzero"`
}

// Binary wraps data as an image, audio or document block, by its media type.
func Binary(mediaType string, data []byte) Content {
	media := &Media{Format: mediaType, Source: MediaSource{Bytes: data}}
	for _, known := range mediaFormats {
		if known.mediaType == mediaType {
			media.Format = known.format
		}
	}
	switch {
	case strings.HasPrefix(mediaType, "image/"):
		return Content{Image: media}
	case strings.HasPrefix(mediaType, "audio/"):
		return Content{Audio: media}
	}
	return Content{Document: media}
}

// MediaType is the MIME type that the format stands for.
func (m *Media) MediaType() string {
	for _, known := range mediaFormats {
		if known.format == m.Format {
			return known.mediaType
		}
	}
	if strings.Contains(m.Format, "/") {
		return m.Format
	}
	return "application/octet-stream"
}

var mediaFormats = [...]struct{ format, mediaType string }{
	{"png", "image/png"},
	{"jpeg", "image/jpeg"},
	{"gif", "image/gif"},
	{"webp", "image/webp"},
	{"pdf", "application/pdf"},
	{"csv", "text/csv"},
	{"html", "text/html"},
	{"txt", "text/plain"},
	{"md", "text/markdown"},
	{"doc", "application/msword"},
	{"docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
	{"xls", "application/vnd.ms-excel"},
	{"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{"wav", "audio/wav"},
	{"mp3", "audio/mpeg"},
}
