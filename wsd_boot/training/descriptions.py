def hints(examples, sample, encoded, settings):
    return examples.labels[sample], examples.weights[sample]


def made_up(compiled, sense):
    return []
