package fleet

import (
	"context"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

// Lists reports whether an operation gives a page of things that every Node may have.
func Lists(spec *op.Spec) bool {
	return spec.Kind == op.Query && (strings.HasSuffix(spec.Name, ".list") || spec.Out == op.NodeQueue.Out || spec.Out == op.LedgerQuestions.Out)
}

// Listing is one page from each Node. Every item has gained "node".
type Listing struct {
	op.Page[object]
	Down []Reply[op.None] `json:"down"`
	// Pages are the same items, by Node.
	Pages []Reply[op.Page[object]] `json:"-"`
}

// newestFirst has the time by which the items of a list are ordered.
var newestFirst = map[string]string{"session.list": "created_at", "receipt.list": "at", "event.list": "at"}

// List reads the next page of every Node that has one. The Listing's cursor holds that of each.
func (f Fleet) List[In any](ctx context.Context, spec *op.Spec, typed In) (Listing, error) {
	in, err := recast[object](typed)
	if err != nil {
		return Listing{}, err
	}
	return f.list(ctx, spec, in)
}

func (f Fleet) list(ctx context.Context, spec *op.Spec, in object) (Listing, error) {
	cursors, err := f.readCursors(in.text("cursor"))
	if err != nil {
		return Listing{}, err
	}
	f.members = slices.DeleteFunc(slices.Clone(f.members), func(member Fleet) bool { return !cursors.Has(member.Name) })
	l := Listing{Pages: f.Each(ctx, func(ctx context.Context, member Fleet) (op.Page[object], error) {
		own := in
		if in["cursor"] != nil {
			own = in.with("cursor", cursors.Get(member.Name))
		}
		return recasting[op.Page[object]](member.exchange(ctx, spec, own))
	})}
	if err := noneAnswered(l.Pages); err != nil {
		return l, err
	}
	// A Node that lacks what the list is filtered by has no items.
	l.Pages = slices.DeleteFunc(l.Pages, func(page Reply[op.Page[object]]) bool {
		if page.Result.Next == nil && (page.Error == nil || page.Error.Code == op.NotFound) {
			cursors.Del(page.Node)
		}
		return page.Error != nil && page.Error.Code == op.NotFound
	})
	more := false
	for i, page := range l.Pages {
		if page.Error != nil {
			l.Down = append(l.Down, Reply[op.None]{Node: page.Node, Error: page.Error})
		} else if page.Result.Next != nil {
			cursors.Set(page.Node, *page.Result.Next)
			more, l.Pages[i].Result.Next = true, nil
		}
		for _, item := range page.Result.Items {
			l.Items = append(l.Items, item.with("node", page.Node))
		}
	}
	if more { // a Node that is down keeps its place, but is no reason to go on
		l.Next = new(base64.RawURLEncoding.EncodeToString([]byte(cursors.Encode())))
	}
	if key := newestFirst[spec.Name]; key != "" && in["attention"] == nil {
		slices.SortStableFunc(l.Items, func(a, b object) int { return gjson.ParseBytes(b[key]).Time().Compare(gjson.ParseBytes(a[key]).Time()) })
	}
	return l, nil
}

// readCursors returns that of each Node which has more.
func (f Fleet) readCursors(cursor string) (url.Values, error) {
	text, undecoded := base64.RawURLEncoding.DecodeString(cursor)
	cursors, unparsed := url.ParseQuery(string(text))
	known := false
	for _, member := range f.members {
		if cursor == "" {
			cursors.Set(member.Name, "")
		}
		known = known || cursors.Has(member.Name)
	}
	if undecoded != nil || unparsed != nil || !known {
		return nil, op.Errorf(op.Invalid, "the cursor is not from a list of these Nodes").Next("list again without one")
	}
	return cursors, nil
}

// PageOf returns one Node's items, with their type.
func PageOf[Out any](page Reply[op.Page[object]]) (Out, error) { return recast[Out](page.Result) }
