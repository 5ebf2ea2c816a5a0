package config

// Image says what the containers are made from.
type Image struct {
	Ref   string   `key:"image" help:"a ready-made image for all jobs, used as it is"`
	Base  string   `key:"image-base" help:"the Debian-based image that the tools are installed on"`
	Setup []string `key:"image-setup" help:"commands that run as root at the end of the image's build"`
}
