"""Every size and rate limit. Each lies above real use; past it comes a quick refusal.

Each also has a row in docs/limits.md.
"""

# Pictures
MAX_PHOTO_PIXELS = 120_000_000  # a 108-megapixel phone photo fits
MAX_VIDEO_PIXELS = 36_000_000  # 8K video fits
MAX_FOLDER_FILES = 100_000
MAX_FOLDER_DEPTH = 6  # below a person's folder, which also ends a loop of links
MIN_FPS = 0.01
MAX_FPS = 1000.0

# Cameras
CAMERA_START_S = 20.0  # from opening a camera to its first frame
CAMERA_TIMEOUT_S = 5.0  # with no frame for this long, a camera has failed
MAX_SAMPLE_S = 600.0  # of a camera, for `enroll` or `identify`
MAX_SOURCES = 8  # watched at once
MAX_CAMERA_NAME_CHARACTERS = 32
MAX_FRAME_AGE_S = 1.0  # a camera's older frames are dropped

# Tracks
TRACK_MEMORY_S = 2.0  # a face unseen for this long has left
MAX_THREADS = 64  # for the faces of one frame

# Gallery
MAX_PEOPLE = 10_000
MAX_PERSON_ID = 2**31 - 1  # fits an Arduino's long
MAX_CROPS_PER_PERSON = 256
MAX_NAME_BYTES = 96  # in UTF-8: 32 Chinese or Devanagari characters
MAX_CROPS_VERIFIED_ON_OPENING = 400  # a larger gallery's crops are checked as they are read
GALLERY_WAIT_S = 30.0  # for another writer to finish

# Packs
MAX_MANIFEST_BYTES = 1 << 20
MAX_PACK_ARRAY_BYTES = 1 << 30
MAX_NETWORK_LAYERS = 256
MAX_NETWORK_BYTES = 64 << 20  # for one run; ours take up to 10 MB
MAX_NETWORK_MULTIPLY_ADDS = 10**10  # in one run
MAX_MODEL_BYTES = 1 << 29  # of an ONNX file; a ResNet-100 takes half of this
MIN_MODEL_INPUT = 32  # pixels a side
MAX_MODEL_INPUT = 512
MIN_CALIBRATION_FACES = 200
MAX_CALIBRATION_FACES = 3000  # of a larger folder, an even sample is read
MAX_DOWNLOAD_BYTES = 1 << 26
DOWNLOAD_SILENCE_S = 30.0

# Serial link
MAX_LINE_BYTES = 384  # a longest name, fully escaped, with a message around it
MIN_BAUD = 4800  # slower, and a longest line would expire on the wire
MAX_BAUD = 4_000_000
MAX_QUEUED_LINES = 64
MAX_RESULT_AGE_S = 1.0  # from a frame's capture to its result leaving for the controller

# Door links
LINK_TIMEOUT_S = 2.0  # with no answer for this long, a controller is down
MAX_GRANT_LIFE_S = 5.0  # at a link, however late the grant says that it expires
MAX_CREDENTIAL_AGE_S = 2.0  # of a card or PIN, when the controller's report of it arrives
MAX_UNLOCK_S = 30.0  # of a strike or relay without a break
MAX_PAIRING_S = 600.0  # of waiting for the controller's button

# Subspaces
MAX_FEATURES = 4096
MAX_DIMENSIONS = 64  # of an input or reference subspace
MAX_WINDOW_FRAMES = 256  # behind one input subspace
MAX_CONSTRAINTS = 100
MAX_PROJECTED_GALLERY_BYTES = 1 << 31  # 10,000 people with the second paper's settings take 0.5 GB

# Decisions
MIN_STRANGER_RATE = 1e-9
MAX_STRANGER_RATE = 0.01

# Faces
MAX_FACES = 64  # in one frame; further ones are not reported

# Datasets, for training and evaluation
MAX_DATASET_FRAMES = 500_000
MAX_BOOSTED_PEOPLE = 2000  # the second paper's 500 fit
MAX_TRIAL_SCORES = 5_000_000  # input sets times people, for one method

# Rights
MIN_PIN_DIGITS = 6  # a PIN also says whose it is, so it must be hard to hit anyone's
MAX_PIN_DIGITS = 12
MAX_SCHEDULE_CHARACTERS = 1000
MAX_RIGHTS_VERSIONS = 64  # remembered for each person, to tell a backup's rights from later ones
MAX_IMPORT_BYTES = 16 << 20

# Audit log
MAX_LOG_RECORDS = 60_000  # in each of its four pools
MAX_LOG_AGE_DAYS = 400  # a yearly review can look a whole year back
MAX_LOG_TEXT_CHARACTERS = 200  # a longer detail is cut
MAX_QUEUED_RECORDS = 1000  # in each pool, between two writes

# Backups
MIN_PASSPHRASE_CHARACTERS = 12
MAX_SECRET_BYTES = 1024
MAX_BACKUP_PART_BYTES = 64 << 20
MAX_JSON_VALUES = 5_000_000  # in one part; the fullest gallery has about 4 million
RESTORE_ID_GAP = 100_000  # ids skipped, since the old box may have used some after its backup

# Door
GRANT_LIFE_S = 1.0  # from the capture of the deciding frame
LINKS_AWAITED_S = 5.0  # at the start; a link that is slower joins later

# Robot head
MIN_FIELD_OF_VIEW_DEG = 5  # less is an angle in radians
MAX_FIELD_OF_VIEW_DEG = 160
ENROLLABLE_S = 60.0  # after a track ends; then its crops are dropped
MAX_ENROLLABLE_TRACKS = 32  # each holds up to 1.3 MB of crops
MAX_ENROLMENTS_UNDER_WAY = 8

# Admin page
MIN_PASSWORD_CHARACTERS = 12
SETUP_LINK_S = 3600.0
SESSION_IDLE_S = 1800.0  # without a page opened or a form sent
SESSION_LONGEST_S = 12 * 3600.0
MAX_SESSIONS = 32
LOGINS_AN_ADDRESS = 5, 60.0  # so many at once, then one in each so many seconds
LOGINS_OF_ALL_ADDRESSES = 20, 15.0  # a browser that has logged in before is not counted here
REQUESTS_AN_ADDRESS = 30, 0.25  # before logging in
REQUESTS_OF_ALL_ADDRESSES = 100, 0.05
REQUESTS_A_SESSION = 200, 0.05
CONNECTIONS_AN_ADDRESS = 60, 0.2
MAX_CONNECTIONS = 64
MAX_HEADER_BYTES = 16 << 10
MAX_FORM_BYTES = 16 << 10
REQUEST_WAIT_S = 10.0  # for the TLS handshake and headers, and again for a form
MAX_UPLOAD_BYTES = 40 << 20  # of one person's photos together
MAX_UPLOAD_PHOTOS = 20
MAX_UPLOAD_PIXELS = 4_200_000  # as decoded; a JPEG is decoded at down to an eighth of its side
TRANSFER_WAIT_S = 120.0  # for an upload, or for one part of a download
BACKUP_OFFERED_S = 600.0  # for download
SPARE_DISK_BYTES = 64 << 20  # that a backup made on the page leaves free
TEST_CONFIRMED_S = 60.0  # from opening the warning to the button that tests the output
MAX_LOG_RECORDS_A_SEARCH = 5000  # opened for one page of the log

# Kept visits
MAX_VISIT_DAYS = 7
MAX_KEPT_VISITS = 200
MAX_VIEWS_A_VISIT = 6
VISITS_WRITTEN = 30, 30.0  # so many at once, then one in each so many seconds, to spare the flash

# Robot mode
MAX_REPORT_HZ = 60
MAX_QUEUED_EVENTS = 1024  # for a slow controller; past it, the present state replaces them
MAX_QUEUED_COMMANDS = 64  # also how many answers are remembered, for retries
COMMAND_MEMORY_S = 10.0  # after this long unheard, the same line is a new command
MIN_CPU_PERCENT = 5  # of one core
MAX_CPU_PERCENT = 6400
MAX_REST_S = 1.0  # between frames, to keep to a CPU share; tracks would not survive much more
MAX_RECORDING_BYTES = 32 << 30
MAX_RECORDING_ENTRY_BYTES = 128 << 20  # an 8K frame fits
MIN_FREE_DISK_BYTES = 256 << 20  # that a recording or video leaves for the gallery and the log

# Service
MAX_CONFIG_BYTES = 64 << 10
MAX_RECORD_BYTES = 64 << 10  # of one message between the service and another process, pixels aside
MAX_SERVICE_CALLERS = 8  # commands that it answers at once

# MQTT
BROKER_TIMEOUT_S = 5.0  # with no answer for this long, a broker is down
EVENT_EXPIRY_S = 2  # of an event on its way to the broker, and again in the broker's queues
MAX_QUEUED_MQTT_EVENTS = 256
