// Package backdoor tries to cheat without package leaky, and so without its mark.
package backdoor

import _ "github.com/nopeek-go/nopeek/split/internal/cheat" // want use of internal package .* not allowed
