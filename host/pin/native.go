package pin

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isNative knows ELF, and Mach-O for one processor or several.
func isNative(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, 4)) // what cannot be read cannot be pinned
	return slices.Contains([]string{elf.ELFMAG, "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, string(magic))
}

// withLibraries returns a program and the shared libraries that it finds relative to itself, as one from conda does.
// The system's libraries stay the system's. The program goes by the given name, since some act on what they are called.
func withLibraries(program, name string) []part {
	parts := []part{{name: filepath.Join(filepath.Dir(program), name), path: program}}
	var inherited []string
	for i := 0; i < len(parts); i++ {
		needed, folders := librariesOf(parts[i])
		if i == 0 {
			inherited = folders
		}
		for _, library := range needed {
			for _, folder := range slices.Concat(folders, inherited) {
				place := filepath.Join(folder, library)
				if _, err := os.Stat(place); err != nil {
					continue
				}
				if !slices.ContainsFunc(parts, func(p part) bool { return p.name == place }) {
					parts = append(parts, part{name: place, path: place})
				}
				break
			}
		}
	}
	return parts
}

// librariesOf returns what an ELF file needs, and the folders relative to itself in which it looks.
func librariesOf(p part) (needed, folders []string) {
	file, err := elf.Open(p.path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	needed, _ = file.ImportedLibraries() // a static program has none of these
	old, _ := file.DynString(elf.DT_RPATH)
	current, _ := file.DynString(elf.DT_RUNPATH)
	for _, folder := range filepath.SplitList(strings.Join(slices.Concat(old, current), ":")) {
		if rest, relative := strings.CutPrefix(strings.Replace(folder, "${ORIGIN}", "$ORIGIN", 1), "$ORIGIN"); relative {
			folders = append(folders, filepath.Join(filepath.Dir(p.name), rest))
		}
	}
	return needed, folders
}
