package node

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

func TestReleasingTheProgramLeavesLessOfItMapped(t *testing.T) {
	field := regexp.MustCompile(`RssFile:\s+(\d+)`)
	mapped := func() int {
		status, err := os.ReadFile("/proc/self/status")
		if err != nil {
			t.Fatal(err)
		}
		size, _ := strconv.Atoi(string(field.FindSubmatch(status)[1])) // it is digits
		return size
	}
	before := mapped()
	if releaseProgram(); mapped() > before*3/4 {
		t.Errorf("%d kB of %d are still mapped", mapped(), before)
	}
}
