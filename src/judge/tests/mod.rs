mod fitted_runs;
mod formulas;
mod rules;
mod screen;
mod trial;
