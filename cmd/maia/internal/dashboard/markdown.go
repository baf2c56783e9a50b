package dashboard

import (
	"strings"
)

// markdown lays out the little of it that agents write: headings, lists, quotes, code and bold. A link stays as its text.
func markdown(text string, width int) (rows []row) {
	fence := "" // the marks that opened the code
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(line, "\r\n")
		words := strings.TrimLeft(line, " ")
		indent := strings.Repeat(" ", min(len(line)-len(words), width/4))
		marker, rest, _ := strings.Cut(words, " ")
		label := strings.TrimLeft(words, "`")
		marks, label := words[:len(words)-len(label)], strings.TrimSpace(label)
		switch {
		case fence != "" && len(marks) >= len(fence) && label == "":
			fence = ""
		case fence != "":
			rows = append(rows, hang(dim.Of("│ "), dim.Of("│ "), highlight(line), width)...)
		case len(marks) >= 3 && !strings.Contains(label, "`"):
			fence, rows = marks, append(rows, when(label != "", row{dim.Of(label)}.Wrap(width))...)
		case marker != "" && strings.Trim(marker, "#") == "":
			rows = append(rows, inline(rest).With(bold).Wrap(width)...)
		case marker == "-" || marker == "*":
			rows = append(rows, hang(blue.Of(indent+"• "), plain.Of(indent+"  "), inline(rest), width)...)
		case len(marker) > 1 && len(marker) < 5 && strings.TrimLeft(marker, "0123456789") == ".":
			rows = append(rows, hang(blue.Of(indent+marker+" "), plain.Of(indent+strings.Repeat(" ", len(marker)+1)), inline(rest), width)...)
		case marker == ">":
			rows = append(rows, hang(dim.Of("▎ "), dim.Of("▎ "), inline(rest), width)...)
		default:
			rows = append(rows, inline(line).Wrap(width)...)
		}
	}
	return rows
}

// inline styles `code` and **bold**. A mark with no partner stays as it is.
func inline(text string) (r row) {
	for {
		start := strings.IndexAny(text, "`*")
		if start < 0 {
			return append(r, plain.Of(text))
		}
		mark := either(text[start] == '`', "`", "**")
		after, opens := strings.CutPrefix(text[start:], mark)
		if within, rest, closes := strings.Cut(after, mark); opens && closes && within != "" {
			r, text = append(r, plain.Of(text[:start]), either(mark == "`", cyan, bold).Of(within)), rest
		} else {
			r, text = append(r, plain.Of(text[:start+1])), text[start+1:]
		}
	}
}
