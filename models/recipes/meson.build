# The recipes are built into timbre-model, so that their names work wherever it is run.
recipe_names = ['default', 'paper', 'paper-multikey', 'paper-features']
recipe_rows = []
foreach name : recipe_names
  text = import('fs').read(name + '.ini')
  recipe_rows += '{"@0@", "@1@"}'.format(name, text.replace('"', '\\"').replace('\n', '\\n'))
  install_data(name + '.ini', install_dir: default_model_dir / 'recipes')
endforeach
configure_file(
  output: 'builtin.h',
  configuration: {
    'BUILTIN_RECIPES': ', '.join(recipe_rows),
    'BUILTIN_RECIPE_NAMES': '"@0@"'.format(', '.join(recipe_names)),
  },
)
