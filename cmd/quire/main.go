// Command quire is a self-hosted OCR service, and its command line.
package main

import (
	"context"
	"os"

	"quire/internal/app"
	"quire/internal/cli"
	"quire/internal/resource/worker"
)

func main() {
	worker.Main(app.WorkerKinds())
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
