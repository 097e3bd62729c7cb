/* Finding out how ranks can reach each other. A network is judged by its capabilities; its name
 * matters only to match the user's list. */
#ifndef RX_SETUP_SURVEY_H
#define RX_SETUP_SURVEY_H

#include "setup/context.h"

/* While components start: starts those networks that cannot be started with the first window. */
void rx_survey_start(bool progress_threads, bool mpi_threads);

/* Passes the user's settings on to the networks, before each query for a window. */
void rx_survey_configure(void);

/* Fills in the networks of this rank's setup info. */
void rx_survey_networks(rx_setup *self, rx_setup_info *setup_info);

/* After the setup infos: sets `common_rma`, which is collective unless the ranks' lists are all
 * alike.
 */
rx_status rx_survey_agree_on_rma(rx_setup *self, bool all_alike);

/* The best carrier that all ranks have. */
const rx_carrier *rx_survey_common_carrier(const rx_setup *self);

/* Whether this rank can read and write the next rank of its node. */
bool rx_survey_single_copy(const rx_setup *self);

#endif
