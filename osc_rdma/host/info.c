#include "host/info.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rx_info_filter *_Atomic info_filter;

#if OMPI_MAJOR_VERSION >= 5
typedef const char info_text;

bool rx_info_get(opal_info_t *info, const char *key, char *value, int capacity)
{
    opal_cstring_t *text;
    int found = 0;
    if (!info || opal_info_get(info, key, &text, &found) != OPAL_SUCCESS || !found)
        return false;
    (void)snprintf(value, (size_t)capacity, "%s", text->string);
    OBJ_RELEASE(text);
    return true;
}
#else
typedef char info_text;

bool rx_info_get(opal_info_t *info, const char *key, char *value, int capacity)
{
    int found = 0;
    return info && opal_info_get(info, key, capacity - 1, value, &found) == OPAL_SUCCESS && found;
}
#endif

static info_text *on_info(opal_infosubscriber_t *object, info_text *key, info_text *value)
{
    return (info_text *)atomic_load(&info_filter)((ompi_win_t *)object, key, value);
}

void rx_info_reset(ompi_win_t *win)
{
#if OMPI_MAJOR_VERSION < 5
    if (win->super.s_info && opal_list_is_empty(&win->super.s_info->super))
        return;
    if (win->super.s_info)
        OBJ_RELEASE(win->super.s_info);
    win->super.s_info = OBJ_NEW(opal_info_t);
#else
    (void)win;
#endif
}

#if OMPI_MAJOR_VERSION < 5
/* Adds a key that is known to be new. opal_info_set would search the list, which takes a tenth of a
 * window's creation. */
static void append_info(opal_info_t *info, const char *key, const char *value)
{
    opal_info_entry_t *entry = OBJ_NEW(opal_info_entry_t);
    if (!entry || !(entry->ie_value = strdup(value))) {
        free(entry);
        return;
    }
    memcpy(entry->ie_key, key, strlen(key) + 1);
    opal_list_append(&info->super, &entry->super);
}
#endif

void rx_info_publish(ompi_win_t *win, const char *key, const char *value, rx_info_filter *filter,
                     bool may_change)
{
    info_filter = filter;
#if OMPI_MAJOR_VERSION < 5
    /* Keys that cannot change get no subscription. Subscribing is slow, and on 4.1 it cannot keep a
     * value from being overwritten. */
    if (*value && !may_change)
        append_info(win->super.s_info, key, value);
    if (!may_change)
        return;
#else
    (void)may_change;
#endif
    opal_infosubscribe_subscribe(&win->super, (info_text *)key, (info_text *)value, on_info);
}
