package config

// Args returns flags that give another command the same settings.
func (f *Flags) Args() []string {
	var args []string
	for _, given := range f.given {
		args = append(args, "--set="+given.name+"="+given.text)
	}
	return args
}
