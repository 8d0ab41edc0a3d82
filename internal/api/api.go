// Package api puts the HTTP API together. Each set of routes is a subfolder:
// native, mistral, azure, openwebui and web. What they share is in server.
package api

import (
	"quire/internal/api/azure"
	"quire/internal/api/mistral"
	"quire/internal/api/native"
	"quire/internal/api/openwebui"
	"quire/internal/api/server"
	"quire/internal/api/web"
)

// New makes a server that has every route.
func New(opts server.Options, resources func() native.Resources) (*server.Server, error) {
	s := server.New(opts)
	shareOCR := mistral.Mount(s)
	native.Mount(s, resources, shareOCR)
	azure.Mount(s)
	openwebui.Mount(s)
	web.Mount(s)
	return s, mountOpenAPI(s)
}
