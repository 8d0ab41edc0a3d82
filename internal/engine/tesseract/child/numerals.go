package child

import "quire/internal/document/pixels"

func cutNumerals(*pixels.Image) words { return nil }
