package op

// BlobPut is how large bytes reach the Node, which never reads a client's path for them.
var BlobPut = declare[BlobPutInput, Blob](Spec{
	Name: "blob.put", Summary: "Store an image, so that a prompt can attach it by its digest",
	Kind: Command, Risk: Reversible, Callers: coordinator, Example: "maia blob put screenshot.png",
	MaxBytes: 16 << 20, // an image of MaxImageBytes, in base64
})

// BlobPutInput is the input of blob.put.
type BlobPutInput struct {
	Data []byte `json:"data" jsonschema:"a PNG, JPEG, GIF or WebP image"`
}

func (in BlobPutInput) validate() error {
	if len(in.Data) > MaxImageBytes {
		return Errorf(TooLarge, "the image is over the limit of 10 MiB").Next("scale it down")
	}
	return nil
}

// Blob is stored bytes.
type Blob struct {
	Digest    string `json:"digest"`
	MediaType string `json:"media_type"`
	Bytes     int    `json:"bytes"`
}

// Attachments go with a prompt.
type Attachments struct {
	Attach []string `json:"attach,omitzero" cli:"files" tool:"-" jsonschema:"images to show the model, each a digest from blob.put"`
}

func (a Attachments) validate() error {
	if len(a.Attach) > MaxImages {
		return Errorf(TooLarge, "a prompt takes at most %d images", MaxImages).Next("attach fewer")
	}
	return nil
}
