package pin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/wire"
)

// Digest covers the names, contents and execute bits of a package. Each file is read once per identity.
func (s *Store) Digest(p Package) (string, error) { return s.digest(p, p.Path) }

// digest remembers the files' sums under home, which is where the package is or is about to be.
func (s *Store) digest(p Package, home string) (string, error) {
	s.hashing.Lock()
	defer s.hashing.Unlock()
	files, err := list(p)
	if err != nil {
		return "", err
	}
	seal := sealOf(files)
	saved, _ := os.ReadFile(s.sealFile(home)) // without it, the sums decide
	if digest, unchanged := strings.CutPrefix(string(saved), seal); unchanged {
		return digest, nil
	}
	known := s.remembered(home)
	sums := make([]string, len(files))
	err = inParallel(len(files), func(i int) (err error) {
		if sums[i] = known[files[i].identity]; sums[i] == "" && files[i].link == "" {
			sums[i], err = hashFile(files[i].path)
		}
		return err
	})
	if err != nil {
		return "", err
	}

	whole, current := sha256.New(), map[string]string{}
	for i, f := range files {
		fmt.Fprintf(whole, "%q %q %t %s\n", f.name, f.link, f.executable, sums[i])
		current[f.identity] = sums[i]
	}
	if !maps.Equal(known, current) {
		s.remember(home, current)
	}
	digest := digestPrefix + hex.EncodeToString(whole.Sum(nil))
	_ = durable.WriteFile(s.sealFile(home), []byte(seal+digest)) // it only saves time
	return digest, nil
}

// sealOf changes whenever the digest may have. It spares a launch the reading of every file's remembered sum.
func sealOf(files []file) string {
	seal, line := sha256.New(), []byte{}
	for _, f := range files {
		line = append(line[:0], f.name+"\x00"+f.link+"\x00"+f.identity+"\x00"...)
		seal.Write(line)
	}
	return hex.EncodeToString(seal.Sum(nil))
}

func (s *Store) sealFile(home string) string { return s.cacheFile(home) + ".seal" }

func hashFile(path string) (string, error) {
	content, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (s *Store) cacheFile(home string) string {
	return filepath.Join(s.cache, fmt.Sprintf("%x", sha256.Sum256([]byte(home))))
}

// remembered returns sums by file identity. A cache that is missing or damaged only costs a new read.
func (s *Store) remembered(home string) map[string]string {
	saved, _ := os.ReadFile(s.cacheFile(home))
	sums, _ := wire.Unmarshal[map[string]string](saved)
	return sums
}

func (s *Store) remember(home string, sums map[string]string) {
	if saved, err := wire.Marshal(sums); err == nil {
		_ = durable.WriteFile(s.cacheFile(home), saved)
	}
}
