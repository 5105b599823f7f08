/* Has a model write a recipe for the default branch (runner/recipe/search.h). */
#pragma once

#include "runner/model/usage.h"
#include "runner/recipe/search.h"

/* Does nothing unless a search is due and there is a model. Otherwise it starts the project if need
 * be, and adds what it spends to `usage`. A model that fails is no error. */
MUST_CHECK int recipe_write(struct recipe_search *search, struct usage *usage, struct error *err);
/* Whether the caps leave anything to spend. */
bool recipe_is_affordable(const struct recipe_search *search);
/* Fails if one of the names is neither a model's nor `none`. */
MUST_CHECK int recipe_check_models(const struct strings *asked, struct error *err);
/* Lends the name of the first of the models that the operator asked for, or else of the one whose
 * key is set. NULL if there is none that can be reached. */
const char *recipe_model(const struct strings *asked);
