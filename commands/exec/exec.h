/* rdmax-exec: runs a program with the installed plug-in on Open MPI's component path. */
#ifndef RDMAX_EXEC_H
#define RDMAX_EXEC_H

/* As env(1) has them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

#define PATH_VARIABLE "OMPI_MCA_mca_base_component_path"
#define FULL_PATH_VARIABLE "OMPI_MCA_opal_mca_base_component_path"

/* Strings are never freed: the process is about to be replaced. */
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
__attribute__((format(printf, 2, 3))) _Noreturn void quit(int status, const char *pattern, ...);

/* installed.c */
const char *own_folder(void);
const char *plugin_folder(void); /* empty if rdmax is part of Open MPI itself */

/* path.c */
const char *component_path(const char *plugins);

#endif
