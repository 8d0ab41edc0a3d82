package pdffile

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"slices"

	"golang.org/x/text/encoding/charmap"
)

// lock is what the standard security handler stores to check a password and to get the
// file's key from it. The algorithms are those of ISO 32000-2, section 7.6.4.
type lock struct {
	revision, keyBytes int
	// The entries /O, /U, /OE and /UE.
	owner, user, ownerKey, userKey []byte
	permissions                    uint32
	id                             []byte
	plainMetadata                  bool
}

const (
	hashBytes, saltBytes = 32, 8
	passwordPadding      = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08" +
		"\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	// From revision 3 on, a hash is repeated and a cipher is applied so many times.
	md5Rounds, rc4Rounds = 50, 20
)

// key is the file's key, or nil if the password is neither the user's nor the owner's.
func (l lock) key(password string) []byte {
	const firstSHA = 5
	// The older revisions want Latin-1 and the newer ones UTF-8, but producers use either.
	latin1, _ := charmap.ISO8859_1.NewEncoder().String(password)
	utf8, _ := charmap.ISO8859_1.NewDecoder().String(password)
	open := l.md5Key
	if l.revision >= firstSHA {
		open = l.shaKey
	}
	for _, spelling := range slices.Compact([]string{password, cmp.Or(latin1, password), utf8}) {
		if key := open([]byte(spelling)); key != nil {
			return key
		}
	}
	return nil
}

func (l lock) md5Key(password []byte) []byte {
	if len(l.user) < md5.Size || len(l.owner) < hashBytes || l.keyBytes < 5 || l.keyBytes > md5.Size {
		return nil
	}
	padded := slices.Concat(password, []byte(passwordPadding))[:hashBytes]
	// The owner's password decrypts the user's.
	fromOwner := l.rc4Passes(l.stretch(padded, md5.Size), l.owner[:hashBytes])
	for _, user := range [][]byte{padded, fromOwner} {
		seed := slices.Concat(user, l.owner, binary.LittleEndian.AppendUint32(nil, l.permissions), l.id)
		if key := l.stretch(seed, l.keyBytes); l.fits(key) {
			return key
		}
		if key := l.stretch(append(seed, 0xff, 0xff, 0xff, 0xff), l.keyBytes); l.plainMetadata && l.fits(key) {
			return key
		}
	}
	return nil
}

// stretch hashes a seed into a key. Each further round hashes so many bytes of the last.
func (l lock) stretch(seed []byte, carried int) []byte {
	sum := md5.Sum(seed)
	for i := 0; i < md5Rounds && l.revision > 2; i++ {
		sum = md5.Sum(sum[:carried])
	}
	return sum[:l.keyBytes]
}

func (l lock) fits(key []byte) bool {
	known := []byte(passwordPadding)
	if l.revision > 2 {
		sum := md5.Sum(append(known, l.id...))
		known = sum[:]
	}
	return bytes.Equal(l.rc4Passes(key, known)[:md5.Size], l.user[:md5.Size])
}

// rc4Passes is its own inverse, because the passes' key streams commute.
func (l lock) rc4Passes(key, data []byte) []byte {
	data = rc4Cipher(key, data)
	for pass := byte(1); pass < rc4Rounds && l.revision > 2; pass++ {
		varied := slices.Clone(key)
		for i := range varied {
			varied[i] ^= pass
		}
		data = rc4Cipher(varied, data)
	}
	return data
}

func (l lock) shaKey(password []byte) []byte {
	const entryBytes = hashBytes + 2*saltBytes
	if len(l.user) < entryBytes || len(l.owner) < entryBytes {
		return nil
	}
	for _, role := range []struct{ entry, sealedKey, extra []byte }{{l.user, l.userKey, nil}, {l.owner, l.ownerKey, l.user[:entryBytes]}} {
		checkSalt, keySalt := role.entry[hashBytes:][:saltBytes], role.entry[hashBytes+saltBytes:][:saltBytes]
		if len(role.sealedKey) >= hashBytes && bytes.Equal(l.hash(password, checkSalt, role.extra), role.entry[:hashBytes]) {
			key := make([]byte, hashBytes)
			cipher.NewCBCDecrypter(aesBlock(l.hash(password, keySalt, role.extra)),
				make([]byte, aes.BlockSize)).CryptBlocks(key, role.sealedKey[:hashBytes])
			return key
		}
	}
	return nil
}

// hash is algorithm 2.B, of which revision 5 has only the first step.
func (l lock) hash(password, salt, extra []byte) []byte {
	const hardened, copies, leastRounds = 6, 64, 64
	first := sha256.Sum256(slices.Concat(password, salt, extra))
	sum := first[:]
	for round := 1; l.revision >= hardened; round++ {
		data := bytes.Repeat(slices.Concat(password, sum, extra), copies)
		cipher.NewCBCEncrypter(aesBlock(sum[:aes.BlockSize]), sum[aes.BlockSize:hashBytes]).CryptBlocks(data, data)
		choice := 0 // the first block as a number, modulo 3
		for _, b := range data[:aes.BlockSize] {
			choice += int(b)
		}
		next := sha256.New()
		switch choice % 3 {
		case 1:
			next = sha512.New384()
		case 2:
			next = sha512.New()
		}
		next.Write(data)
		if sum = next.Sum(nil); round >= leastRounds && int(data[len(data)-1]) <= round-leastRounds/2 {
			break
		}
	}
	return sum[:hashBytes]
}
