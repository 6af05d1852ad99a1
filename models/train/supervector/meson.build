# Part of the training library, whose types and helpers these share.
supervector_training_sources = files(
  'cutting.c', 'directions.c', 'eigen.c', 'members.c', 'pieces.c', 'projections.c', 'scatter.c',
  'subspace.c', 'trainer.c', 'views.c',
)
