/* Reads an arbitrary stream as frames, in arbitrary cuts. The first byte seeds the cuts, and the
 * second says how often the rest repeats, so that short inputs reach the end of the buffer. */
#include "net/tcp/frames.h"

#include <stdlib.h>
#include <string.h>

#include "core/wire/packet.h"

enum {
    LARGEST_PUT = 1 << 18
};

static void *landing; /* exactly as large as its put, for AddressSanitizer */

static void receive(const void *message, size_t length)
{
    static unsigned char copy[RX_PACKET_BYTES];
    if (rx_address(message) % 8)
        abort();
    memcpy(copy, message, length);
}

static void *place(uint64_t address, uint64_t bytes)
{
    free(landing);
    return landing = address % 8 || bytes > LARGEST_PUT ? NULL : malloc(bytes + !bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); // NOLINT: libFuzzer's name

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) // NOLINT
{
    if (size <= 2)
        return 0;
    rx_frame_reader reader = {0};
    rx_status status = RX_OK;
    uint64_t cuts = data[0], period = size - 2;
    for (uint64_t done = 0, total = period * (1 + data[1]); !status && done < total;) {
        struct iovec room = rx_frames_room(&reader);
        if (!room.iov_len)
            abort();
        cuts = rx_mix(cuts + 1);
        size_t part = rx_min(rx_min(room.iov_len, total - done), cuts % (data[0] % 2 ? 64 : 65536));
        for (size_t i = 0; i < part; i++)
            ((unsigned char *)room.iov_base)[i] = data[2 + done++ % period];
        status = rx_frames_take(&reader, part, &(rx_frame_handlers){receive, place});
    }
    rx_frames_clear(&reader);
    return 0;
}
