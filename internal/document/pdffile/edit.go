package pdffile

import (
	"maps"
	"slices"
)

// edit is an object that was changed in memory. Its source takes less room than its value, and is parsed anew for each caller.
type edit struct {
	Ref
	source string
	stream *Stream // without its dictionary, which is the source
}

// NewStream makes a stream for Set or Add, whose dictionary names the filters that data is coded with.
func NewStream(dict Dict, data []byte) *Stream {
	return &Stream{Dict: dict, data: append([]byte{}, data...)}
}

// Set changes an object, for all that is read from now on and for Copy. Changes count against the Reader's limit.
func (r *Reader) Set(ref Ref, value any) {
	const perEdit = 64
	e := edit{Ref: ref}
	if stream, ok := value.(*Stream); ok {
		e.stream, value = &Stream{ref: stream.ref, start: stream.start, data: stream.data}, stream.Dict
		r.editBytes += perEdit + int64(len(stream.data))
	}
	e.source = Source(value)
	if r.edits == nil {
		r.edits = map[int]edit{}
	}
	if r.editBytes += perEdit + int64(len(e.source)-len(r.edits[ref.Number].source)); r.editBytes > r.limit {
		r.fail(ErrMemory)
		return
	}
	r.edits[ref.Number] = e
}

// Add is Set for a new object.
func (r *Reader) Add(value any) Ref {
	ref := Ref{Number: r.size}
	r.size++
	r.Set(ref, value)
	return ref
}

// Edit lets change alter a dictionary, or that of a stream, and keeps the outcome if it is an object of its own.
// One that is written inside another is changed in place. It does nothing for any other value.
func (r *Reader) Edit(value any, change func(Dict)) {
	object := r.Resolve(value)
	dict := DictOf(object)
	ref, indirect := value.(Ref)
	switch {
	case dict == nil:
	case !indirect:
		change(dict)
	default:
		before := Source(dict)
		if change(dict); Source(dict) != before {
			r.Set(ref, object)
		}
	}
}

// EditEntry is Edit for a dictionary's entry, which is made if it is no dictionary.
func (r *Reader) EditEntry(outer Dict, key Name, change func(Dict)) {
	if r.Dict(outer[key]) == nil {
		outer[key] = Dict{}
	}
	r.Edit(outer[key], change)
}

// PutEdits adds to an update the dictionaries and arrays that have been changed in its base.
func (w *Writer) PutEdits() {
	for _, number := range slices.Sorted(maps.Keys(w.base.edits)) {
		e := w.base.edits[number]
		w.Put(e.Ref, "%s", e.source)
	}
}

// DictOf is a resolved value if that is a dictionary, or a stream's dictionary, or else nil.
func DictOf(value any) Dict {
	if stream, ok := value.(*Stream); ok {
		return stream.Dict
	}
	dict, _ := value.(Dict)
	return dict
}

func (e edit) value() any {
	value := Parse(e.source)
	if dict, ok := value.(Dict); ok && e.stream != nil {
		stream := *e.stream
		stream.Dict = dict
		return &stream
	}
	return value
}

// Parse is the value that a source stands for.
func Parse(source string) any { return LexBytes([]byte(source)).Value() }
