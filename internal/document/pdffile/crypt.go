package pdffile

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"slices"
	"strconv"
)

// The methods of encryption, by their names in a crypt filter.
const methodNone, methodRC4, methodAES128, methodAES256 Name = "/None", "/V2", "/AESV2", "/AESV3"

// crypt encrypts and decrypts a file's streams and strings.
type crypt struct {
	key              []byte
	streams, strings Name // their methods
	plainMetadata    bool
	dict             any // the encryption dictionary, without references
}

// covers reports whether the data of a stream with this dictionary is encrypted.
func (c *crypt) covers(stream Dict) bool {
	return c != nil && (!c.plainMetadata || stream["/Type"] != Name("/Metadata"))
}

// inline resolves every reference in a value, down to a depth.
func (r *Reader) inline(value any, depth int) any {
	dict, ok := r.Resolve(value).(Dict)
	if !ok || depth == 0 {
		return r.Resolve(value)
	}
	inlined := Dict{}
	for key, item := range dict {
		inlined[key] = r.inline(item, depth-1)
	}
	return inlined
}

// newCrypt is nil unless the file has the standard security handler, and the password opens it.
func (r *Reader) newCrypt(password string) *crypt {
	const firstWithFilters = 4
	dict := r.Dict(r.Trailer["/Encrypt"])
	text := func(value any) []byte {
		literal, _ := r.Resolve(value).(Literal)
		return StringBytes(string(literal))
	}
	// The permissions are 32 bits, which are written with or without a sign.
	permissions, _ := strconv.ParseInt(Source(r.Resolve(dict["/P"])), 10, 64)
	l := lock{
		revision: int(r.Int(dict["/R"], 0)), keyBytes: 5, permissions: uint32(permissions),
		owner: text(dict["/O"]), user: text(dict["/U"]), ownerKey: text(dict["/OE"]), userKey: text(dict["/UE"]),
		plainMetadata: r.Resolve(dict["/EncryptMetadata"]) == Literal("false"),
	}
	if id := r.Array(r.Trailer["/ID"]); len(id) > 0 {
		l.id = text(id[0])
	}
	const filterDepth = 3
	c := &crypt{streams: methodRC4, strings: methodRC4, plainMetadata: l.plainMetadata, dict: r.inline(dict, filterDepth)}
	switch version := r.Int(dict["/V"], 0); {
	case version >= firstWithFilters:
		var filter Dict
		c.strings, _ = r.cryptFilter(dict, "/StrF")
		c.streams, filter = r.cryptFilter(dict, "/StmF")
		l.keyBytes = keyBytes(r.Int(filter["/Length"], r.Int(dict["/Length"], 128)))
	case version > 1:
		l.keyBytes = keyBytes(r.Int(dict["/Length"], 40))
	}
	if c.key = l.key(password); r.Resolve(dict["/Filter"]) != Name("/Standard") || !c.suits(c.streams) || !c.suits(c.strings) {
		return nil
	}
	return c
}

// keyBytes reads a length that producers give in bits or in bytes.
func keyBytes(length int64) int {
	if length >= 40 {
		length /= 8
	}
	return int(length)
}

func (r *Reader) cryptFilter(encryption Dict, use Name) (method Name, filter Dict) {
	name, _ := r.Resolve(encryption[use]).(Name)
	if name == "" || name == "/Identity" {
		return methodNone, nil
	}
	filter = r.Dict(r.Dict(encryption["/CF"])[name])
	method, _ = r.Resolve(filter["/CFM"]).(Name)
	return method, filter
}

func (c *crypt) suits(method Name) bool {
	switch method {
	case methodNone, methodRC4:
		return c.key != nil
	case methodAES128, methodAES256:
		return len(c.key) == aes.BlockSize || len(c.key) == 2*aes.BlockSize
	default:
		return false
	}
}

func (c *crypt) objectKey(method Name, ref Ref) []byte {
	if len(c.key) > md5.Size { // AES-256 has one key for all objects
		return c.key
	}
	salt := []byte{byte(ref.Number), byte(ref.Number >> 8), byte(ref.Number >> 16), byte(ref.Generation), byte(ref.Generation >> 8)}
	size := min(len(c.key)+len(salt), md5.Size)
	if method != methodRC4 {
		salt = append(salt, "sAlT"...)
	}
	sum := md5.Sum(slices.Concat(c.key, salt))
	return sum[:size]
}

func (c *crypt) encrypt(method Name, ref Ref, data []byte) []byte {
	switch method {
	case methodNone:
		return data
	case methodRC4:
		return rc4Cipher(c.objectKey(method, ref), data)
	}
	padding := aes.BlockSize - len(data)%aes.BlockSize
	encrypted := slices.Concat(make([]byte, aes.BlockSize), data, bytes.Repeat([]byte{byte(padding)}, padding))
	iv, body := encrypted[:aes.BlockSize], encrypted[aes.BlockSize:]
	_, _ = rand.Read(iv) // it cannot fail
	cipher.NewCBCEncrypter(aesBlock(c.objectKey(method, ref)), iv).CryptBlocks(body, body)
	return encrypted
}

// decrypt may overwrite data. As viewers do, it puts up with a wrong length or padding.
func (c *crypt) decrypt(method Name, ref Ref, data []byte) []byte {
	if method == methodNone || method == methodRC4 {
		return c.encrypt(method, ref, data)
	}
	if len(data) < 2*aes.BlockSize {
		return nil
	}
	iv, body := data[:aes.BlockSize], data[aes.BlockSize:len(data)-len(data)%aes.BlockSize]
	cipher.NewCBCDecrypter(aesBlock(c.objectKey(method, ref)), iv).CryptBlocks(body, body)
	if padding := int(body[len(body)-1]); padding <= aes.BlockSize {
		body = body[:len(body)-padding]
	}
	return body
}

// decryptStrings decrypts the strings in an object's value, in place.
func (c *crypt) decryptStrings(ref Ref, value any) any {
	switch v := value.(type) {
	case Dict:
		for key, item := range v {
			v[key] = c.decryptStrings(ref, item)
		}
	case Array:
		for i, item := range v {
			v[i] = c.decryptStrings(ref, item)
		}
	case Literal:
		if IsString(string(v)) {
			return Literal(StringSource(c.decrypt(c.strings, ref, StringBytes(string(v)))))
		}
	}
	return value
}

// encryptStrings encrypts the strings in an object's source.
func (c *crypt) encryptStrings(ref Ref, source string) string {
	var out []byte
	lex := LexBytes([]byte(source))
	for {
		lex.SkipWhile(IsSpace)
		start := lex.Pos
		if lex.Token() == "" {
			return string(out)
		}
		token := source[start:min(lex.Pos, int64(len(source)))] // of any length
		if IsString(token) {
			token = StringSource(c.encrypt(c.strings, ref, StringBytes(token)))
		}
		out = append(append(out, token...), ' ')
	}
}

func rc4Cipher(key, data []byte) []byte {
	stream, _ := rc4.NewCipher(key) // the key's length has been checked
	out := make([]byte, len(data))
	stream.XORKeyStream(out, data)
	return out
}

func aesBlock(key []byte) cipher.Block {
	block, _ := aes.NewCipher(key) // the key's length has been checked
	return block
}
