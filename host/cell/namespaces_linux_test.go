package cell

import "testing"

func TestACellCanReportToANodeThatHasDied(t *testing.T) {
	reader, writer, err := infoPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	if _, err := writer.WriteString(`{"child-pid": 2}`); err != nil {
		t.Error(err)
	}
}
