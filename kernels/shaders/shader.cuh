// Shaders live in this folder.
#pragma once
