package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDocsNameEveryCommandAndFlag(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	named := map[string]bool{"--help": true}
	for _, page := range pages {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, word := range regexp.MustCompile("--[a-z-]+|`[a-z]+`").FindAllString(string(content), -1) {
			named[strings.Trim(word, "`")] = true
		}
	}
	for _, command := range kong.Must(new(cli)).Model.Children {
		assert.True(t, named[command.Name], command.Name)
		for _, flag := range command.Flags {
			assert.True(t, named["--"+flag.Name], "%s --%s", command.Name, flag.Name)
		}
	}
}
