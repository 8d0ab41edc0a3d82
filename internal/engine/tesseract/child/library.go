package child

import (
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Values from Tesseract's publictypes.h.
const (
	engineLegacy = 0
	engineLSTM   = 1

	segmentOrientation = 0
	segmentAuto        = 3
	segmentBlock       = 6
	segmentLine        = 7
	segmentRawLine     = 13

	levelLine = 2
	levelWord = 3

	writingTopToBottom = 2
)

// library is the part of Tesseract's C API that is used. A C BOOL is an int32.
type library struct {
	create       func() uintptr
	destroy      func(api uintptr)
	init         func(api, dataPath uintptr, languages string, engine int32) int32
	clear        func(api uintptr)
	clearCache   func(api uintptr)
	setVariable  func(api uintptr, name, value string) int32
	setMode      func(api uintptr, mode int32)
	setImage     func(api uintptr, pix *byte, width, height, bytesPerPixel, stride int32)
	setDPI       func(api uintptr, dpi int32)
	recognise    func(api, monitor uintptr) int32
	detect       func(api uintptr, turn *int32, turnConf *float32, script **byte, scriptConf *float32) int32
	languages    func(api uintptr) **byte
	loaded       func(api uintptr) **byte
	freeTexts    func(texts **byte)
	freeText     func(text *byte)
	iterator     func(api uintptr) uintptr
	freeIterator func(it uintptr)
	next         func(it uintptr, level int32) int32
	text         func(it uintptr, level int32) *byte
	confidence   func(it uintptr, level int32) float32
	asPage       func(it uintptr) uintptr
	begins       func(page uintptr, level int32) int32
	box          func(page uintptr, level int32, left, top, right, bottom *int32) int32
	baseline     func(page uintptr, level int32, x0, y0, x1, y1 *int32) int32
	orientation  func(page uintptr, turn, writing, lineOrder *int32, skew *float32)

	// trim is glibc's malloc_trim, and does nothing under another C library.
	trim func(keep uintptr) int32
}

// libraryDirs is where a build by CMake, as Fedora's is, installs.
var libraryDirs = []string{"/usr/lib64", "/usr/lib", "/usr/local/lib64", "/usr/local/lib"}

// libraryNames lists what to try. CMake puts the minor version in the name, as in libtesseract.so.5.5, and makes no link without it.
func libraryNames(dirs []string) []string {
	names := []string{"libtesseract.so.5"}
	for _, dir := range dirs {
		found, _ := filepath.Glob(filepath.Join(dir, "libtesseract.so.5.*")) // the pattern is well formed
		names = append(names, found...)
	}
	return append(names, "libtesseract.so.4")
}

func openFirst(names []string) (uintptr, error) {
	var errs []error
	for _, name := range names {
		handle, err := purego.Dlopen(name, purego.RTLD_NOW)
		if err == nil {
			return handle, nil
		}
		errs = append(errs, err)
	}
	return 0, errors.Join(errs...)
}

func openLibrary() (*library, error) {
	handle, err := openFirst(libraryNames(libraryDirs))
	if err != nil {
		return nil, err
	}
	lib := &library{trim: func(uintptr) int32 { return 0 }}
	for name, function := range map[string]any{
		"TessBaseAPICreate":                        &lib.create,
		"TessBaseAPIDelete":                        &lib.destroy,
		"TessBaseAPIInit2":                         &lib.init,
		"TessBaseAPIClear":                         &lib.clear,
		"TessBaseAPIClearPersistentCache":          &lib.clearCache,
		"TessBaseAPISetVariable":                   &lib.setVariable,
		"TessBaseAPISetPageSegMode":                &lib.setMode,
		"TessBaseAPISetImage":                      &lib.setImage,
		"TessBaseAPISetSourceResolution":           &lib.setDPI,
		"TessBaseAPIRecognize":                     &lib.recognise,
		"TessBaseAPIDetectOrientationScript":       &lib.detect,
		"TessBaseAPIGetAvailableLanguagesAsVector": &lib.languages,
		"TessBaseAPIGetLoadedLanguagesAsVector":    &lib.loaded,
		"TessDeleteTextArray":                      &lib.freeTexts,
		"TessDeleteText":                           &lib.freeText,
		"TessBaseAPIGetIterator":                   &lib.iterator,
		"TessResultIteratorDelete":                 &lib.freeIterator,
		"TessResultIteratorNext":                   &lib.next,
		"TessResultIteratorGetUTF8Text":            &lib.text,
		"TessResultIteratorConfidence":             &lib.confidence,
		"TessResultIteratorGetPageIterator":        &lib.asPage,
		"TessPageIteratorIsAtBeginningOf":          &lib.begins,
		"TessPageIteratorBoundingBox":              &lib.box,
		"TessPageIteratorBaseline":                 &lib.baseline,
		"TessPageIteratorOrientation":              &lib.orientation,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("find %s: %w", name, err)
		}
		purego.RegisterFunc(function, address)
	}
	if address, err := purego.Dlsym(handle, "malloc_trim"); err == nil {
		purego.RegisterFunc(&lib.trim, address)
	}
	return lib, nil
}

// installed lists the models in the data folder.
func (lib *library) installed() []string {
	api := lib.create()
	defer lib.destroy(api)
	lib.init(api, 0, "none", engineLSTM) // fails, but only after finding the folder
	return lib.names(lib.languages(api))
}

// names copies a list of strings, and frees it.
func (lib *library) names(texts **byte) []string {
	defer lib.freeTexts(texts)
	var names []string
	for text := texts; *text != nil; text = (**byte)(unsafe.Add(unsafe.Pointer(text), unsafe.Sizeof(*text))) {
		names = append(names, unix.BytePtrToString(*text))
	}
	return names
}
