package config

// Image says what the containers are made from.
type Image struct {
	Ref   string   `key:"image" help:"your own container image for the agent and the gate under Dagger; ralph installs nothing in it"`
	Base  string   `key:"image-base" help:"the Debian-based image from which ralph builds its container image"`
	Setup []string `key:"image-setup" help:"commands that run as root at the end of the image's build"`
}
