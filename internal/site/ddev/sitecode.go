package ddev

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"ralph/internal/work"
)

var link = regexp.MustCompile(`https?://\S+`)

// LoginLink readies the site for a browser, and returns a one-time login link or "". A browser
// passes no ddev call, so without this it would see the files and caches of the last red proof.
func (s *Site) LoginLink(ctx context.Context) (string, error) {
	line, err := s.siteCommand(ctx, s.opts.DDEV.Login, "drush uli")
	if err == nil {
		err = s.rebuild(ctx)
	}
	var out reply
	if err == nil && line != "" {
		out, err = s.runSiteCode(ctx, line)
	}
	if failed(err) && work.KindOf(err) == work.Broken {
		// The change under test may have broken drush, which is for check to find.
		s.logf("could not create a login link for the site: %v", err)
		return "", nil
	}
	return link.FindString(out.stdout), err
}

// siteCommand returns the command that is set, else Drupal's on a Drupal site, else "".
func (s *Site) siteCommand(ctx context.Context, set, drupal string) (string, error) {
	d, err := s.known(ctx)
	switch {
	case err != nil || !s.exists:
		return "", err
	case set == "" && strings.HasPrefix(d.Type, "drupal"):
		return drupal, nil
	default:
		return set, nil
	}
}

func (s *Site) rebuild(ctx context.Context) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	line, err := s.siteCommand(ctx, s.opts.DDEV.Rebuild, "drush cr")
	if err != nil || line == "" {
		return err
	}
	_, err = s.runSiteCode(ctx, line)
	return err
}

// runSiteCode runs a line of the settings. It loads the checkout's code, so it is guarded like a job.
func (s *Site) runSiteCode(ctx context.Context, line string) (out reply, err error) {
	err = s.guard.during(func() error {
		out, err = s.ask(ctx, call{args: execLine(line), limit: s.opts.DB.Timeout, tagged: true})
		return cmp.Or(s.explainIfDown(ctx, err), s.flush(ctx))
	})
	return out, err
}
