// Package password hashes and checks the passwords of links, within a share of the process's CPU.
package password

import (
	"errors"
	"fmt"
	"regexp"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxBytes is all that bcrypt reads.
	maxBytes = 72
	cost     = 10
	// maxCost bounds what one guess at an imported hash takes. Each step doubles it.
	maxCost = 12
)

// normal lets an accented letter match however a keyboard spells it.
func normal(typed string) []byte { return []byte(norm.NFC.String(typed)) }

// Check says what is wrong with a new password, as the end of a sentence.
func Check(typed string) error {
	if len(normal(typed)) > maxBytes {
		return fmt.Errorf("may have up to %d bytes", maxBytes)
	}
	return nil
}

var isBcrypt = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`).MatchString

// CheckHash says what is wrong with a hash that is brought in from elsewhere, as the end of a sentence.
func CheckHash(hash string) error {
	given, err := bcrypt.Cost([]byte(hash))
	switch {
	case err != nil || !isBcrypt(hash):
		return errors.New("must be a bcrypt hash, as an export has")
	case given > maxCost:
		return fmt.Errorf("has the cost %d, and the limit is %d", given, maxCost)
	}
	return nil
}

func hashOf(typed string) (string, error) {
	hash, err := bcrypt.GenerateFromPassword(normal(typed), cost)
	return string(hash), err
}

func opens(hash, guess string) bool {
	return Check(guess) == nil && bcrypt.CompareHashAndPassword([]byte(hash), normal(guess)) == nil
}
