package document_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

// placeAll puts every Box and Quad within v at one place, giving each slice an item and each pointer a target.
func placeAll(v reflect.Value, at document.Box) {
	switch {
	case v.Type() == reflect.TypeFor[document.Box]():
		v.Set(reflect.ValueOf(at))
	case v.Type() == reflect.TypeFor[document.Quad]():
		v.Set(reflect.ValueOf(at.Quad()))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		placeAll(v.Index(0), at)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		placeAll(v.Elem(), at)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			placeAll(field, at)
		}
	}
}

func TestMoveReachesEveryPlaceOnAPage(t *testing.T) {
	for from, to := range map[document.Box]document.Box{{1, 2, 17, 34}: {11, 22, 27, 54}, {}: {}} {
		var page, want document.Page
		placeAll(reflect.ValueOf(&page).Elem(), from)
		placeAll(reflect.ValueOf(&want).Elem(), to)
		page.Move(document.Transform{1, 0, 0, 1, 10, 20}.Apply)
		assert.Equal(t, want, page)
	}
}

func TestAMovedBoxHoldsItsBentOutline(t *testing.T) {
	page := document.Page{Regions: []document.Region{{Box: document.Box{0, 50, 16, 60}}}}
	page.Move(func(p document.Point) document.Point { return document.Point{p[0], p[1] - p[0]*(16-p[0])/8} })
	assert.Equal(t, document.Box{0, 42, 16, 60}, page.Regions[0].Box)
}
