package datadir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/shortline-dev/shortline/pkg/shortcode"
)

// Codes returns the generator for the given secret or, failing that, the folder's. Unless allowChange is set, they
// must be the deployment's. Only a new deployment gets a new secret.
func (f *Found) Codes(given string, length int, allowChange bool) (*shortcode.Generator, error) {
	d := f.dir
	kept, err := d.kept(secretFile)
	if err != nil {
		return nil, err
	}
	secret := cmp.Or(given, kept)
	if secret == "" && (f.settings != nil || d.TableGap != "") {
		return nil, fmt.Errorf("%s %s and there is no --secret, but this folder was set up with one: %s", d.file(secretFile), d.lack(secretFile), findSecret)
	}
	if secret == "" {
		if secret, err = d.makeUp(secretFile); err != nil {
			return nil, err
		}
	}
	codes, err := shortcode.New(secret, length)
	if err != nil {
		return nil, err
	}
	if f.settings != nil && !allowChange && codes.Fingerprint() != f.settings.Fingerprint {
		return nil, f.otherCodes(given, kept)
	}
	d.warnIfStale(secretFile, given, kept)
	return codes, nil
}

const findSecret = "give the --secret that it had, or put its secret file back from a backup. " +
	"If the secret is lost for good, see \"The secret\" in docs/backups.md"

// otherCodes says what is wrong. It mentions --allow-secret-change only for a setting that the operator has just
// typed, and never for a secret that happens to be in the file.
func (f *Found) otherCodes(given, kept string) error {
	const harm, onPurpose = "the same URL would get another code", "Only to change it on purpose, add --allow-secret-change"
	path := f.dir.file(secretFile)
	switch length := f.lengthWith(cmp.Or(given, kept)); {
	case length > 0:
		return fmt.Errorf("this deployment needs --code-length=%d, or %s. %s", length, harm, onPurpose)
	case given == "":
		return fmt.Errorf("%s is not this deployment's secret, so %s: %s", path, harm, findSecret)
	case f.lengthWith(kept) > 0:
		return fmt.Errorf("--secret is not this deployment's, so %s: leave it out, as %s has the right one. %s", harm, path, onPurpose)
	}
	return fmt.Errorf("--secret is not this deployment's, so %s: %s", harm, findSecret)
}

// lengthWith returns the code length with which secret is the deployment's, or 0.
func (f *Found) lengthWith(secret string) int {
	for _, length := range f.settings.CodeLengths {
		if codes, err := shortcode.New(secret, int(length)); err == nil && codes.Fingerprint() == f.settings.Fingerprint {
			return int(length)
		}
	}
	return 0
}

// AdminKey returns given or, failing that, the folder's own. With neither, it makes one up.
func (d *Dir) AdminKey(given string) (string, error) {
	kept, err := d.kept(adminKeyFile)
	if err != nil {
		return "", err
	}
	d.warnIfStale(adminKeyFile, given, kept)
	d.ownAdminKey = given == "" || given == kept
	if key := cmp.Or(given, kept); key != "" {
		return key, nil
	}
	return d.makeUp(adminKeyFile)
}

// kept returns what a credential's file holds, or "".
func (d *Dir) kept(name string) (string, error) {
	content, err := os.ReadFile(d.file(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	value := strings.TrimSpace(string(content))
	if value != "" && strings.Trim(value, "\x00") == "" { // anyone could guess a key of zeros
		return "", nil
	}
	return value, nil
}

func (d *Dir) warnIfStale(name, given, kept string) {
	if given != "" && kept != "" && given != kept {
		d.logger.Warn("--"+name+" differs from the folder's, which is used again at a start without the flag: "+
			"replace or delete that file", "file", d.file(name))
	}
}

func (d *Dir) makeUp(name string) (string, error) {
	value := rand.Text() + rand.Text()
	if err := writeLine(d.file(name), value); err != nil {
		return "", err
	}
	d.logger.Info("made the "+strings.ReplaceAll(name, "-", " "), "file", d.file(name))
	return value, nil
}
