#pragma once

void sleep_mode() {}
