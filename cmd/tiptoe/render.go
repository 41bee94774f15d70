package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/storage"
)

// addRenderFlags adds the flags of the commands that can run pages in a browser.
func (n *networkFlags) addRenderFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(choice(&n.render, string(storage.RenderAuto), string(storage.RenderAlways), renderNever), "render",
		"run in Chromium the pages that need their scripts; --render=always runs all")
	flags.Lookup("render").NoOptDefVal = string(storage.RenderAuto)
	flags.BoolVar(&n.rules.Render.Post, "render-post", false, "let a rendered page's scripts POST to its own site")
	n.addBrowserFlag(command)
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		for _, mode := range []string{string(storage.RenderAuto), string(storage.RenderAlways), renderNever} {
			if n.render != "" && slices.Contains(args, mode) { // It would be taken for a host.
				return usagef("write --render=%s, with an equals sign", mode)
			}
		}
		return nil
	}
}

// renderNever turns off the rendering that a seed or a subscription has kept.
const renderNever = "never"

// addBrowserFlag adds the flag of the commands that may meet a subscription which is rendered.
func (n *networkFlags) addBrowserFlag(command *cobra.Command) {
	n.set.StringVar(&n.rules.Browser, "browser", "", "the `PATH` of Chromium or Chrome, for rendering (default the one on PATH)")
	command.Flags().AddFlagSet(n.set)
}

// rendering returns what the flags ask for. --render-post implies --render.
func (n *networkFlags) rendering() storage.Rendering {
	switch {
	case n.render == renderNever:
		return storage.Rendering{}
	case n.render == "" && n.rules.Render.Post:
		return storage.Rendering{Mode: storage.RenderAuto, Post: true}
	}
	return storage.Rendering{Mode: storage.RenderMode(n.render), Post: n.rules.Render.Post}
}

// resumeRendering changes what a seed has kept, where a flag says so.
func (n *networkFlags) resumeRendering(command *cobra.Command, kept *storage.Rendering) {
	given := n.rendering()
	override(command.Flags().Changed("render") || kept.Mode == storage.RenderNever, &kept.Mode, given.Mode)
	override(command.Flags().Changed("render-post"), &kept.Post, given.Post)
}

// subscriptionRendering is rendering for a subscription. It is nil if no flag was given.
func (n *networkFlags) subscriptionRendering() *storage.Rendering {
	if n.render == "" && !n.rules.Render.Post {
		return nil
	}
	return new(n.rendering())
}

func (a *app) printRendering(s crawler.CrawlSummary) {
	if s.Rendered > 0 {
		a.console.Note("Rendered: %s.", console.Count(s.Rendered, "page"))
	}
	if s.NotRendered > 0 {
		a.console.Warn("could not render %s; `%s` says why", console.Count(s.NotRendered, "page"), a.suggest("urls", "--state", "page"))
	}
	if s.NeedScripts > 0 {
		a.console.Warn("%s stored empty, since the site needs scripts; run the crawl again with --render", console.Count(s.NeedScripts, "page"))
	}
}
