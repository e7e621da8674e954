package nopeek

func SettingsDigest(entry Entry) string { return settingsOf(entry).digest }
