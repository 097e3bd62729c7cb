#include "net/ip/interfaces.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "host/parameters.h"

/* btl/tcp's defaults, which also hold where it is not loaded. */
#define USUALLY_EXCLUDED "127.0.0.1/8,sppp"
enum {
    FIRST_USUAL_PORT = 1024,
    LAST_PORT = 65535
};

typedef struct {
    uint32_t address, mask;
    long speed;
} interface;

static struct {
    pthread_mutex_t mutex;
    int count;
    interface list[RX_MOST_INTERFACES + 1]; /* the last is for one that drops out */
} own = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* An item is a name, or a subnet such as 10.1.0.0/16. */
static bool is_listed(const char *list, const char *name, uint32_t address)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        char item[IF_NAMESIZE + INET_ADDRSTRLEN];
        length = strcspn(list, ",");
        (void)snprintf(item, sizeof item, "%.*s", (int)length, list);
        char *slash = strchr(item, '/');
        if (!slash && !strcmp(item, name))
            return true;
        if (!slash)
            continue;
        *slash = '\0';
        uint64_t host_bits = 32 - rx_min(strtoul(slash + 1, NULL, 10), 32);
        struct in_addr subnet;
        if (inet_pton(AF_INET, item, &subnet) == 1 &&
            !((uint64_t)ntohl(subnet.s_addr ^ address) >> host_bits))
            return true;
    }
    return false;
}

static bool is_allowed(const char *name, uint32_t address)
{
    const char *included = rx_parameter_text("btl_tcp_if_include", "");
    return *included ? is_listed(included, name, address)
                     : !is_listed(rx_parameter_text("btl_tcp_if_exclude", USUALLY_EXCLUDED), name,
                                  address);
}

/* An interface's speed in Mbit/s. It is below 1 if that is unknown. */
static long speed_of(const char *name)
{
    char text[64];
    (void)snprintf(text, sizeof text, "/sys/class/net/%s/speed", name);
    FILE *file = fopen(text, "re");
    long speed = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    if (file)
        (void)fclose(file);
    return speed;
}

static uint32_t ipv4_of(const struct sockaddr *address)
{
    return ((const struct sockaddr_in *)address)->sin_addr.s_addr;
}

static void find_interfaces(void)
{
    struct ifaddrs *all;
    if (rx_parameter_number("btl_tcp_disable_family", 0) == 4 || getifaddrs(&all))
        return;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != AF_INET ||
            !(each->ifa_flags & IFF_UP) || !is_allowed(each->ifa_name, ipv4_of(each->ifa_addr)))
            continue;
        interface found = {ipv4_of(each->ifa_addr), ipv4_of(each->ifa_netmask),
                           speed_of(each->ifa_name)};
        int place = own.count;
        for (; place && own.list[place - 1].speed < found.speed; place--)
            own.list[place] = own.list[place - 1];
        own.list[place] = found;
        own.count += own.count < RX_MOST_INTERFACES;
    }
    freeifaddrs(all);
}

/* A range is used from the top, since btl/tcp of a later process starts at the bottom. */
static bool bind_in_range(int descriptor, struct sockaddr_in *address)
{
    int first = rx_parameter_number("btl_tcp_port_min_v4", FIRST_USUAL_PORT);
    int64_t last = (int64_t)first + rx_parameter_number("btl_tcp_port_range_v4", LAST_PORT) - 1;
    if (first <= FIRST_USUAL_PORT && last >= LAST_PORT - 1)
        first = (int)(last = 0); /* the kernel chooses */
    socklen_t length = sizeof *address;
    errno = EADDRINUSE;
    for (int64_t port = last < LAST_PORT ? last : LAST_PORT; port >= first; port--) {
        address->sin_port = htons((uint16_t)port);
        if (!bind(descriptor, (struct sockaddr *)address, length))
            return !getsockname(descriptor, (struct sockaddr *)address, &length);
    }
    return false;
}

int rx_ip_bind(int type, int descriptors[RX_MOST_INTERFACES], rx_ip_places *places)
{
    pthread_mutex_lock(&own.mutex);
    if (!own.count)
        find_interfaces();
    pthread_mutex_unlock(&own.mutex);
    *places = (rx_ip_places){0};
    errno = EADDRNOTAVAIL;
    for (int i = 0; i < own.count; i++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {own.list[i].address}};
        descriptors[i] = socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (descriptors[i] < 0 || !bind_in_range(descriptors[i], &address)) {
            int error = errno;
            for (i -= descriptors[i] < 0; i >= 0; i--)
                close(descriptors[i]);
            *places = (rx_ip_places){0};
            errno = error;
            return 0;
        }
        places->addresses[i] = address.sin_addr.s_addr;
        places->ports[i] = address.sin_port;
    }
    return own.count;
}

typedef enum {
    ON_OUR_SUBNET,
    ELSEWHERE,
    OUR_OWN /* the same host, or a private bridge that both versions have */
} likelihood;

static likelihood judge(uint32_t address, int *through)
{
    likelihood found = ELSEWHERE;
    *through = 0;
    for (int i = 0; i < own.count && found != OUR_OWN; i++) {
        if ((address ^ own.list[i].address) & own.list[i].mask)
            continue;
        found = address == own.list[i].address ? OUR_OWN : ON_OUR_SUBNET;
        *through = i;
    }
    return found;
}

unsigned rx_ip_paths(const rx_ip_places *theirs, rx_ip_path paths[RX_MOST_INTERFACES])
{
    unsigned count = 0;
    for (likelihood wanted = ON_OUR_SUBNET; wanted < OUR_OWN + !count; wanted++) {
        for (int i = 0, through; i < RX_MOST_INTERFACES && theirs->ports[i]; i++) {
            if (judge(theirs->addresses[i], &through) == wanted)
                paths[count++] = (rx_ip_path){{.sin_family = AF_INET,
                                               .sin_port = theirs->ports[i],
                                               .sin_addr = {theirs->addresses[i]}},
                                              through};
        }
    }
    return count;
}

void rx_ip_forget(void)
{
    own.count = 0;
}
