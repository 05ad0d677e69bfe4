// The models of a context: the built-in ones, and then its user's, which override them.
#include "model/model.h"

static const struct {
    tn_description description;
    tn_format_id format;
    const char *text;
} built_ins[] = {
#include "built_in_models.inc"
};

static tn_status add_role(tn_roles *roles, tn_arena *arena, const tn_role *role) {
    if (!tn_text_ends(role->name, "*"))
        return tn_map_put(&roles->exact, arena, role->name, (void *)role);
    roles->initials |= tn_initial_bit(role->name);
    TN_PUSH(arena, roles->patterns, role);
    return TN_OK;
}

static tn_status add(tn_models *models, tn_model *model) {
    tn_vocabulary *vocabulary = &models->of[model->format];
    TN_EACH (entry, model->entries) {
        tn_roles *table = (tn_roles *)((char *)vocabulary + entry->table);
        TN_TRY(add_role(table, &models->arena, &entry->role));
        if (table == &vocabulary->operations && tn_role_topics(&entry->role))
            TN_PUSH(&models->arena, vocabulary->notable, &entry->role);
    }
    TN_EACH (name, model->failure_stores.parameters)
        TN_PUSH(&models->arena, vocabulary->failure_stores.parameters, *name);
    TN_EACH (name, model->failure_stores.metadata)
        TN_PUSH(&models->arena, vocabulary->failure_stores.metadata, *name);
    TN_EACH (name, model->result_parameters)
        TN_PUSH(&models->arena, vocabulary->result_parameters, *name);
    vocabulary->stack.has_pool |= model->has_pool;
    TN_EACH (name, model->kernels)
        TN_PUSH(&models->arena, vocabulary->kernels, *name);
    return tn_map_put(&vocabulary->models, &models->arena, tn_text_of(model->description.name),
                      model);
}

tn_status tn_models_init(tn_models *models) {
    for (size_t i = 0; i < TN_COUNT(built_ins); i++)
        TN_PUSH(&models->arena, models->list, built_ins[i].description);
    return TN_OK;
}

tn_status tn_models_need(tn_models *models, tn_format_id format, tn_error *error) {
    for (size_t i = 0; i < TN_COUNT(built_ins) && !models->of[format].has_built_ins; i++) {
        tn_model *model;
        if (built_ins[i].format != format)
            continue;
        TN_TRY(tn_model_read(models, tn_text_of(built_ins[i].text), true, error, &model));
        TN_TRY(add(models, model));
    }
    models->of[format].has_built_ins = true;
    return TN_OK;
}

tn_status tn_models_add(tn_models *models, tn_text text, tn_error *error) {
    tn_model *model;
    TN_TRY(tn_model_read(models, text, false, error, &model));
    TN_TRY(tn_models_need(models, model->format, error));
    TN_TRY(add(models, model));
    TN_PUSH(&models->arena, models->list, model->description);
    return TN_OK;
}
