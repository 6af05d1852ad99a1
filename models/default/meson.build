# Copied into the build tree too, where the programs look for it before they are installed.
shipped_model = import('fs').copyfile('timbre.model', install: true, install_dir: default_model_dir)
install_data('MODEL_CARD.md', install_dir: default_model_dir)
