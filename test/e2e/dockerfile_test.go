package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

func TestTheImagesLanguagesBecomeDebiansPackageNames(t *testing.T) {
	dockerfile, err := os.ReadFile(filepath.Join(testenv.Root(), "Dockerfile"))
	require.NoError(t, err)
	names := regexp.MustCompile(`\$\(printf .*\$LANGUAGES.*\)`).Find(dockerfile)
	assert.Equal(t, "tesseract-ocr-osd tesseract-ocr-chi-sim\n",
		string(testenv.Output(t, "sh", "-c", "LANGUAGES=chi_sim; echo "+string(names))))
}
