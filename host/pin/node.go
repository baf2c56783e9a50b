package pin

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// releaseURL is the start of process.release.sourceUrl, which goes on with the version.
const releaseURL = "nodejs.org/download/release/v"

// newEnoughNode picks the first Node.js that the package accepts. Only a range of the form >=X.Y.Z is checked.
// One whose version cannot be read is the last choice.
func newEnoughNode(candidates []string, owner npmPackage) (string, error) {
	wanted := regexp.MustCompile(`^>= *v?([0-9.]+)$`).FindStringSubmatch(owner.field("engines.node"))
	if wanted == nil {
		return candidates[0], nil
	}
	var unknown, tooOld string
	for _, node := range candidates {
		switch version := nodeVersion(node); {
		case version == "":
			unknown = cmp.Or(unknown, node)
		case slices.Compare(numbers(version), numbers(wanted[1])) >= 0:
			return node, nil
		default:
			tooOld = cmp.Or(tooOld, node+" is "+version)
		}
	}
	if unknown != "" {
		return unknown, nil
	}
	return "", op.Errorf(op.NotInstalled, "%s needs Node.js %s or later, and %s", owner.field("name"), wanted[1], tooOld).
		Next("install a newer Node.js, and put it on PATH")
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // an empty part counts as zero
		parts = append(parts, number)
	}
	return parts
}

// nodeVersion runs nothing. It reads the headers that come with most installations, or else searches the program.
func nodeVersion(node string) string {
	header, _ := os.ReadFile(filepath.Join(node, "../../include/node/node_version.h"))
	defines := regexp.MustCompile(`NODE_MAJOR_VERSION (\d+)\s+#define NODE_MINOR_VERSION (\d+)\s+#define NODE_PATCH_VERSION (\d+)`)
	if found := defines.FindSubmatch(header); found != nil {
		return string(bytes.Join(found[1:], []byte(".")))
	}
	files := []string{node}
	needed, folders := librariesOf(part{name: node, path: node})
	systems, _ := filepath.Glob("/usr/lib/*-linux-*") // the pattern is valid
	for _, library := range needed {
		for _, folder := range slices.Concat(folders, systems, []string{"/usr/lib64", "/usr/lib"}) {
			if strings.HasPrefix(library, "libnode.") {
				files = append(files, filepath.Join(folder, library))
			}
		}
	}
	for _, path := range files {
		if version := releaseIn(path); version != "" {
			return version
		}
	}
	return ""
}

func releaseIn(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	release := regexp.MustCompile(`^\d+\.\d+\.\d+`)
	const overlap = 64
	window := make([]byte, 1<<20)
	for offset := int64(0); ; offset += int64(len(window) - overlap) {
		size, err := file.ReadAt(window, offset)
		for _, rest, found := bytes.Cut(window[:size], []byte(releaseURL)); found; _, rest, found = bytes.Cut(rest, []byte(releaseURL)) {
			if version := release.Find(rest); version != nil && len(version) < len(rest) {
				return string(version)
			}
		}
		if err != nil {
			return ""
		}
	}
}
